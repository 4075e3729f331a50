"""The one path by which a store is written, and its history."""
