"""Other tools' memory files, in and out. Nothing here writes a file, and nothing is imported: hooks pass through."""
