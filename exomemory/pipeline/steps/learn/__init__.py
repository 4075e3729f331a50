"""The learn step: what the user said in past conversations becomes memories."""

from exomemory.pipeline.steps.learn.step import STEP

__all__ = ["STEP"]
