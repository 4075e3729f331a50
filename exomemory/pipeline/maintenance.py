"""The steps of each command, in order. Labels come first, since every later step goes by them."""

from typing import Any

from exomemory.pipeline.step import Rule, Step
from exomemory.pipeline.steps import encode, merge, promote, shorten
from exomemory.pipeline.steps.expire import expire
from exomemory.pipeline.steps.repeats import repeats

Steps = tuple[Step[Any, Any] | Rule, ...]

CONSOLIDATE: Steps = (repeats, merge.STEP)
# Promoting and shortening can each make a new exact repeat.
MAINTAIN: Steps = (encode.STEP, repeats, promote.STEP, expire, *CONSOLIDATE, shorten.STEP, repeats)
