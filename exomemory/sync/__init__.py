"""Syncing a store that is a git clone: git carries the files, and they are merged here, memory by memory.

Start with operation.py, which commits, fetches, merges and pushes. The merge is pull.py: versions.py reads the three
versions of the store, memories.py and fields.py decide what each memory becomes, and files.py writes the result.
"""
