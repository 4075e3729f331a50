"""From a new note to a memory: its draft, its labels, and the stored memory that it repeats or replaces."""
