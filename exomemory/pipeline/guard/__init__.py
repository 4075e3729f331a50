"""The guard: what is refused, and what needs the user's consent.

Start with `checks`, which rules on one change. `meaning_changes` has its doubts about wording, and `consent` the
limits on a run as a whole.
"""
