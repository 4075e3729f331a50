"""Text as search sees it: terms, queries and the days that they name."""
