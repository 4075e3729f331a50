"""The merge step: duplicates become one memory, and an update retires the fact that it makes out of date.

Start with `step`. `groups` chooses what a judge is shown together, using the similarity search in `neighbours`, and
`resolve` turns the judge's claims into changes.
"""

from exomemory.pipeline.steps.merge.step import STEP

__all__ = ["STEP"]
