"""Syncing a store that is a git clone: git carries the files, and they are merged here, memory by memory."""
