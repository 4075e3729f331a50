"""The store on disk: its Markdown, its index, and the one path by which it is written.

Start with layout.py (where things are), reader.py (reading) and store.py (writing). They rest on three packages:
entries/ is the Markdown format, index/ its SQLite copy, and commit/ replaces files safely. undo.py and erase.py use
them all. state/ holds this machine's records, which are not memories. Each other module keeps one more kind of file.
"""
