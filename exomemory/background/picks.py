"""Picks: while a turn runs, the judge chooses from recall's shortlist the notes that its prompt needs."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from exomemory.background.relay import Backoff, Message, Relay
from exomemory.delivery import prompt as prompts
from exomemory.delivery.conversation import given
from exomemory.delivery.hook_context import HookContext
from exomemory.delivery.moments import Answer
from exomemory.judge.model.mod_judge import ModJudge
from exomemory.judge.protocol import Entries, Limits, Question, Shape, Task
from exomemory.memory import Memory
from exomemory.recall import rendering
from exomemory.recall.passage import best_passage
from exomemory.recall.prompt import Match
from exomemory.store.state.ledger import Ledger
from exomemory.text.normalise import both_ends, digest, one_line
from exomemory.text.search.query import query_terms
from exomemory.text.secrets import mask
from exomemory.transcripts import words

MOST_PICKS = 2
WHOLE_CHARS = 2000
# With the instructions and the schema, these keep a request under 2,000 tokens even at three bytes a token.
_DATA_BYTES, _PROMPT_BYTES = 4000, 900
_TIMEOUT_SECONDS = 20.0
_USER_ORIGINS = ("composer", "bridge", "sdk")  # the others are notifications, schedules and other agents


@dataclass(frozen=True)
class Shortlist(Question):
    prompt: str
    passages: tuple[str, ...]  # of each memory, the part that matched the prompt best

    @classmethod
    def of(cls, prompt: str, matches: Sequence[Match]) -> "Shortlist":
        return cls(
            Pick.name, tuple(match.memory for match in matches), prompt, tuple(match.passage for match in matches)
        )

    @cached_property
    def key(self) -> str:
        return f"{self.step}-{digest(self.prompt, *self.ids)}"


@dataclass(frozen=True)
class Picked:
    id: str
    look_for: str = ""


class Pick(Task[Shortlist, tuple[Picked, ...]]):
    name, asks, reply = "pick", "candidates", {"picks": Picked}
    question, verdict = Shortlist, tuple[Picked, ...]

    def show(self, question: Shortlist) -> Any:
        """Texts are masked before they are cut, since a secret is recognised by what surrounds it."""
        prompt = both_ends(mask(question.prompt).text, _PROMPT_BYTES, " … ")  # its request is at one end or the other
        room, candidates = _DATA_BYTES - _size(prompt), list[dict[str, Any]]()
        # From the last to the first, so that the best matches get the room that the others leave.
        for memory, passage in reversed(list(zip(question.memories, question.passages, strict=True))):
            candidates.insert(0, _candidate(memory, passage, room // (len(question.memories) - len(candidates))))
            room -= _size(candidates[0])
        return {"prompt": prompt, self.asks: candidates}

    def message(self, shown: list[Any]) -> Any:
        return shown[0]

    def read(self, entries: Entries, shape: Shape, damaged: Sequence[str]) -> dict[str, tuple[Picked, ...]]:
        ((key, ids),) = shape.items()
        known = {each.id: each for each in entries["picks"] if each.id in ids}
        return {key: tuple(known.values())[:MOST_PICKS]}

    def fallback(self, question: Shortlist) -> None:
        return None


STEP = Pick()


def _candidate(memory: Memory, passage: str, room: int) -> dict[str, Any]:
    item: dict[str, Any] = {"id": memory.id, **({"long": True} if len(memory.content) > WHOLE_CHARS else {})}
    room -= _size(item | {"summary": "", "text": ""})
    gist = rendering.Gist.of(memory)
    summary = _start(": ".join(filter(None, (gist.context, gist.summary))), room * 3 // 5)
    masked = mask(memory.text).text
    text = _start(one_line(passage if passage in masked else masked), room - _size(summary))
    return item | {"summary": summary} | ({} if text in summary else {"text": text})


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace"))


def _start(text: str, size: int) -> str:
    data = text.encode("utf-8", "replace")
    return data.decode() if len(data) <= size else f"{data[: max(size - 3, 0)].decode(errors='ignore')}…"


def rendered(question: Shortlist, picked: Picked) -> rendering.Rendered:
    """The note whole, or else its summary and the lines around the part that the judge points to."""
    memory = question.memories[place := question.ids.index(picked.id)]
    if len(memory.content) <= WHOLE_CHARS:
        return rendering.Rendered(memory.id, f"{rendering.label(memory)} {rendering.in_full(memory)}", True)
    terms = {term.text: term.weight for term in query_terms(picked.look_for)}
    passage = best_passage(memory.text, terms) if terms else question.passages[place]
    start = max(memory.text.find(passage), 0)
    room = WHOLE_CHARS * 3 // 4  # the label and the summary take the rest
    earliest = max(min(start - room // 4, len(memory.text) - room), 0)
    first = min(memory.text.find("\n", earliest) + 1 or start, start) if earliest else 0
    end = first + room
    if end < len(memory.text):
        end = max(memory.text.rfind("\n", first, end), start + len(passage))
    return rendering.excerpt(memory, memory.text[first:end], WHOLE_CHARS)


class _Offer(NamedTuple):
    session: str
    answer: Answer
    memories: list[tuple[Memory, bool]]  # each with whether it is given whole


class Picker:
    """Each prompt is handled in a thread of its own."""

    def __init__(self, home: Path, folder: Path, relay: Relay) -> None:
        self._home, self._folder, self._relay = home, folder, relay
        self._backoff, self._numbers = Backoff(), count(1)
        self._offers: dict[int, _Offer] = {}

    def pick(self, event: Message) -> None:
        """Send the mod the notes for a prompt. The mod drops them if the turn ends before Claude's next step."""
        prompt = words.typed(event["text"]) if event["origin"] in _USER_ORIGINS else ""
        with self._hook(event["session"]) as hook:
            settings = hook.config
            wanted = settings.background_judge and settings.picks and settings.prompt_recall
            if not (prompt and wanted and hook.has_store) or hook.is_off() or self._backoff.is_waiting:
                return
            matches = prompts.shortlist(hook, prompt)
        if not matches or self._relay.turn != event["turn"]:
            return
        question = Shortlist.of(prompt, matches)
        with closing(Ledger(self._home, [])) as ledger:
            judge = ModJudge(settings, ledger, self._relay, Limits(keep=False), _TIMEOUT_SECONDS)
            answers = judge.answer(STEP, [question])
            if not answers.failures:
                self._backoff.succeeded()
            elif not self._relay.is_closed:
                self._backoff.failed(ledger, answers.failures[0])
        verdict = answers.verdicts.get(question.key)
        if verdict and verdict.value and self._relay.turn == event["turn"]:
            entries = [rendered(question, picked) for picked in verdict.value]
            text, ids = rendering.short_frame(each.text for each in entries), tuple(each.id for each in entries)
            memories = [(question.memories[question.ids.index(each.id)], each.whole) for each in entries]
            number = next(self._numbers)
            self._offers[number] = _Offer(event["session"], Answer(text, ids, about=prompt), memories)
            self._relay.send("pick", id=number, turn=event["turn"], text=text)

    def note_given(self, number: int) -> None:
        """Only what has reached Claude is logged, and counts as given."""
        if offer := self._offers.pop(number, None):
            with self._hook(offer.session) as hook:
                hook.note(given(hook.conversation(), offer.memories), matched=[m for m, _ in offer.memories if m.fades])
                hook.log("pick", offer.answer)
            if line := prompts.given_in_full([memory for memory, is_whole in offer.memories if is_whole]):
                self._relay.send("show", text=line.removeprefix("exomemory "))  # Claude Code names the plugin itself

    def _hook(self, session: str) -> HookContext:
        return HookContext("user-prompt", {"session_id": session, "cwd": str(self._folder)}, self._home)
