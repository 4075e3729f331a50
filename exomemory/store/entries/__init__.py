"""The store's Markdown files: where entries begin and end, and how each is read and written.

Start with entries.py. It finds entries with blocks.py and preferences.py, and reads their comments with metadata.py.
draft.py edits a file, and contents.py keeps MEMORY.md in step.
"""
