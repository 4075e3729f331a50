"""The guard: what is refused, and what needs consent."""
