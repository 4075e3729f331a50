"""Keeping the store in step with files that something else owns, and sharing a memory through such a file."""
