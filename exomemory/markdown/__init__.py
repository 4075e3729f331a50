"""The only way from bytes to Markdown blocks with their context."""
