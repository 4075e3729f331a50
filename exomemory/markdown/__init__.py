"""The only way from bytes to Markdown blocks with their context."""

# Raise it when the same bytes give other notes than before. Followed files are then read again, changed or not.
READER_VERSION = 2
