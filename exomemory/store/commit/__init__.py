"""How changes reach the files: all or none, and without losing a hand edit.

Read in this order: revision.py makes the files' new contents, history.py the record that can undo them, and
journal.py puts them in place, each with file_swap.py.
"""
