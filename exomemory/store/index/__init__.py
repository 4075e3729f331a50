"""The SQLite index, a disposable copy of the Markdown. All SQL about memories is here.

Start with database.py (the schema and look-ups) and indexer.py (filling it). The other queries are in a module for
each use, so that a hook loads only those that it needs.
"""
