"""The store's Markdown files: where entries begin and end, and how each is read and written."""
