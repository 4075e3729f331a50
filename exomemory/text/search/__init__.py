"""Text as search sees it: the `terms` of a memory, those of a `query`, and the `periods` that a query names."""
