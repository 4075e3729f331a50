"""The store on disk: its Markdown, its index, and the one path by which it is written."""
