"""Finding memories, and writing them out for Claude. Start with `ranking`.

`matching` scores a query's words, `relevance` adds dates and meaning, and `ranking` orders the results. Four modules
use that order: `search` (the recall command and tool), `prompt` and `cures` (two hooks, which each load only their
own) and `nearest` (saving a note). `passage` finds the part of a long note that matched, and `rendering` writes
memories as text. `semantic` loads the optional model in `embeddings`, and `staleness` checks the files a memory names.
"""
