"""Finding memories.

`matching` scores words, `relevance` adds dates and meaning, and `ranking` gives the one order. On that stand `search`
(the recall command), `prompt` and `cures` (the hooks) and `nearest` (saving a note).
"""
