"""Claude as a judge, through an API."""
