"""Packs questions into requests: what a model is shown, whether through the API or in a conversation."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import frontmatter

from exomemory.judge.protocol import Q, Question, Task
from exomemory.limits import REQUEST_MEMORIES
from exomemory.text.secrets import mask

# Claude Code cuts off a tool's result at about 25,000 tokens, and a Japanese character is three bytes and one token.
_MOST_CHARS, _MOST_BYTES = 30_000, 45_000
_THINKING_TOKENS = 2048
_MOST_TOKENS = 16_000  # what can be written within one try's time-out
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
def prompt_of(step: str) -> Prompt:
    """Each step has one Markdown file."""
    fields, text = frontmatter.parse((_FOLDER / f"{step}.md").read_text(encoding="utf-8"))
    return Prompt(text=text, **fields)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Request:
    task: Task[Any, Any]
    questions: tuple[Question, ...]
    size: int  # of its data, in bytes

    @property
    def prompt(self) -> Prompt:
        return prompt_of(self.task.name)

    @property
    def shape(self) -> dict[str, list[str]]:
        return {question.key: question.ids for question in self.questions}

    @cached_property
    def data(self) -> str:
        """The questions as one JSON value. Inside JSON strings, no text can pass for part of the instructions."""
        return _json(self.task.message([_masked(self.task.show(question)) for question in self.questions]))

    @property
    def data_tokens(self) -> int:
        """An estimate that errs high: three bytes a token, so one for each Japanese character."""
        return self.size // 3

    @property
    def input_tokens(self) -> int:
        return self.data_tokens + len(self.prompt.text.encode()) // 3 + 500

    def fits(self, spent: int, budget: float) -> bool:
        """Whether a run that has `spent` tokens may send it. Its first always goes, so that every run gets further."""
        return not spent or self.task.concludes or spent + self.input_tokens <= budget

    @property
    def answer_tokens(self) -> int:
        return self.prompt.tokens_per_question * len(self.questions)

    @property
    def max_tokens(self) -> int:
        return min(_THINKING_TOKENS + self.answer_tokens + self.task.rewrites * self.data_tokens // 2, _MOST_TOKENS)


def pack(task: Task[Q, Any], questions: Iterable[Q]) -> Iterator[Request]:
    """Questions of one step, in order, as few requests. One that is too large by itself goes alone."""
    held: list[Q] = []
    ids: list[str] = []
    chars = size = 0
    for question in questions:
        text = _json(task.show(question))
        length = len(text.encode())
        if held and (
            len(held) == prompt_of(task.name).max_questions
            or len(ids) + len(question.ids) > REQUEST_MEMORIES
            or chars + len(text) > _MOST_CHARS
            or size + length > _MOST_BYTES
            or not (task.overlapping or set(ids).isdisjoint(question.ids))
        ):
            yield Request(task, tuple(held), size)
            held, ids, chars, size = [], [], 0, 0
        held.append(question)
        ids += question.ids
        chars, size = chars + len(text), size + length
    if held:
        yield Request(task, tuple(held), size)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: item if name == "id" else _masked(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(item) for item in value]
    return mask(value).text if isinstance(value, str) else value
