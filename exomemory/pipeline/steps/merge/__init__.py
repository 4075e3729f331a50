"""The merge step: duplicates become one memory, and an update retires the fact that it makes out of date."""

from exomemory.pipeline.steps.merge.step import STEP

__all__ = ["STEP"]
