"""Loads the prompts, one Markdown file for each step."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import frontmatter

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the prompts inside the package; in a checkout they lie beside it.
_FOLDER = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"


@dataclass(frozen=True)
class Prompt:
    name: str
    version: int
    max_questions: int  # in one request
    tokens_per_question: int  # room for each answer
    text: str


@cache
def load(step: str) -> Prompt:
    fields, text = frontmatter.parse((_FOLDER / f"{step}.md").read_text(encoding="utf-8"))
    return Prompt(text=text, **fields)  # type: ignore[arg-type]
