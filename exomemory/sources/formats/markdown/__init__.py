"""Markdown files as notes: lines make blocks, blocks make passages, and a file is one note or many."""
