"""Packs questions into requests: what a model is shown, whether through the API or in a conversation."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from exomemory.judge import prompts
from exomemory.judge.questions import Question, Step
from exomemory.limits import REQUEST_MEMORIES
from exomemory.memory import Memory
from exomemory.text.secrets import mask

REQUEST_CHARS = 30_000  # far below the 100,000 tokens at which the price rises
_THINKING_TOKENS = 2048
_MOST_TOKENS = 16_000  # what can be written within one try's time-out


@dataclass(frozen=True)
class Request:
    step: Step
    questions: tuple[Question, ...]

    @property
    def prompt(self) -> prompts.Prompt:
        return prompts.load(self.step)

    @property
    def shape(self) -> dict[str, list[str]]:
        return {question.key: [memory.id for memory in question.memories] for question in self.questions}

    @cached_property
    def data(self) -> str:
        """The memories as one JSON value. Inside JSON strings, no text can pass for part of the instructions."""
        body: dict[str, object]
        if self.step is Step.MERGE:
            body = {"groups": [list(map(self._shown, question.memories)) for question in self.questions]}
        else:
            items = [
                self._shown(question.memories[0])
                | ({"nearest": list(map(self._shown, question.nearest))} if question.nearest else {})
                for question in self.questions
            ]
            body = {"notes" if self.step is Step.ENCODE else "memories": items}
        return json.dumps(body, ensure_ascii=False, separators=(",", ":"))

    def _shown(self, memory: Memory) -> dict[str, object]:
        text = mask(memory.content).text[: self.prompt.max_text_chars or None]
        return {"id": memory.id, **({"date": memory.date.isoformat()} if memory.date else {}), "text": text}

    @property
    def input_tokens(self) -> int:
        """An estimate that errs high: three bytes a token, so one for each Japanese character."""
        return len((self.prompt.text + self.data).encode()) // 3 + 500

    @property
    def answer_tokens(self) -> int:
        return self.prompt.tokens_per_question * len(self.questions)

    @property
    def max_tokens(self) -> int:
        rewritten = 0 if self.step is Step.ENCODE else len(self.data.encode()) // 6
        return min(_THINKING_TOKENS + self.answer_tokens + rewritten, _MOST_TOKENS)


def pack(questions: Iterable[Question], chars: int = REQUEST_CHARS) -> Iterator[Request]:
    """Questions of one step, in order, as few requests. One that is over `chars` by itself goes alone."""
    held: list[Question] = []
    count = size = 0
    for question in questions:
        prompt, memories = prompts.load(question.step), question.memories + question.nearest
        length = sum(len(memory.content[: prompt.max_text_chars or None]) for memory in memories)
        full = len(held) == prompt.max_questions or count + len(memories) > REQUEST_MEMORIES or size + length > chars
        if held and full:
            yield Request(question.step, tuple(held))
            held, count, size = [], 0, 0
        held.append(question)
        count, size = count + len(memories), size + length
    if held:
        yield Request(held[0].step, tuple(held))
