"""What is known already or was taken back, and so is not learned again."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from exomemory.memory import Memory, Origin, Status
from exomemory.pipeline.guard.parsed_text import ParsedText
from exomemory.pipeline.step import Snapshot
from exomemory.store.state.judgements import Judgement
from exomemory.text.compare.specifics import absent
from exomemory.text.compare.words import share
from exomemory.text.normalise import digest, repeat_key
from exomemory.text.sentences import sentences, unmarked
from exomemory.transcripts.reader import Conversation, Turn
from exomemory.transcripts.words import GAP

# A text with this share of its words in another, and no value of its own, says that again in other words.
_RESTATED_SHARE = 0.6
_DISTINCT_BYTES = 20  # a shorter sentence, such as "yes, do that", means something else each time that it is said


def statements(text: str) -> list[str]:
    return [unmarked(sentence) for sentence in sentences(text)]


def source_of(session: str) -> str:
    """The `source` of a memory that was learned from this conversation."""
    return f"conversation {session}"


def judgement_keys(outcome: str, projects: Iterable[str | None], text: str) -> list[str]:
    """The keys, among the judgements, which say that `text` was `learned` or `proposed` in a project."""
    return [f"{outcome} {digest(project, repeat_key(text).lower(), size=5)}" for project in projects]


class Known:
    """Undoing, rejecting and erasing leave no memory to compare with, so a digest of every lesson is recorded."""

    def __init__(self, snapshot: Snapshot, projects: Sequence[str]) -> None:
        self._snapshot, self._projects = snapshot, [*projects, None]
        self._new: set[str] = set()
        self.notes: dict[str, Judgement] = {}

    @cached_property
    def stored(self) -> Sequence[Memory]:
        return self._snapshot.stored()

    def _marked(self, outcome: str, text: str) -> Judgement | None:
        known = self._snapshot.judgements.known
        return next((known[key] for key in judgement_keys(outcome, self._projects, text) if key in known), None)

    def _was_erased(self, text: str) -> bool:
        return self._snapshot.judgements.erased.holds(text, self._projects)

    def is_settled(self, key: str) -> bool:
        """Whether a model has answered the question with this key."""
        return self._snapshot.judgements.is_settled(key)

    def was_proposed(self, sentence: str) -> bool:
        return self._marked("proposed", sentence) is not None

    def undecided(self, text: str, waiting: Collection[str]) -> str:
        """`text` without the sentences that the user has erased, or accepted or rejected as the rules' proposals.

        A model that never sees them cannot bring them back in other words. `waiting` has the proposals' subjects.
        """
        if not (self._snapshot.judgements.known or self._snapshot.judgements.erased):
            return text
        for sentence in statements(text):
            proposed = self._marked("proposed", sentence)
            if self._was_erased(sentence) or (proposed and proposed.about[0] not in waiting):
                text = text.replace(sentence, GAP)
        return text

    def episode(self, session: str) -> Memory | None:
        """The conversation's episode, if it is still as a model wrote it, and so may be brought up to date."""
        episode, noted = self._episodes.get(source_of(session)), self._marked("episode", session)
        return episode if episode and (not noted or noted.about == [episode.text_digest]) else None

    def had_episode(self, session: str) -> bool:
        """Release 0.4.0 noted only that it had asked for one."""
        asked = (f"learn-{digest(project, digest(session))}" for project in self._projects)
        noted = self._marked("episode", session) or any(map(self.is_settled, asked))
        return bool(noted) or source_of(session) in self._episodes

    def note_episode(self, session: str, episode: Memory) -> None:
        keys = judgement_keys("episode", self._projects[:1], session)
        self.notes |= dict.fromkeys(keys, Judgement([episode.text_digest]))

    def rewound(self, conversation: Conversation) -> list[Memory]:
        """The memories that were learned from this conversation before the user took their turns back."""
        source, kept = source_of(conversation.session), "\n".join(turn.text for turn in conversation.turns)
        return [
            memory
            for memory in (self._with_status(Status.ACTIVE) if conversation.rewound else ())
            if memory.source == source
            and memory.quote not in kept
            and any(memory.quote in text for text in conversation.rewound)
        ]

    def covers(self, new: Memory, said: str, turn: Turn) -> bool:
        """Whether `new`, which comes from the sentences `said`, is known already or was taken back."""
        key, reading = _key(new.text), ParsedText.of(new)
        if key in self._new or key in self._active_texts or self._was_erased(new.text):
            return True
        if any(_restates(reading, other) for other in (*map(ParsedText, turn.saved), *self._forgotten)):
            return True
        # Someone who goes back to an earlier choice says the same words again, and means them.
        returned = any(old.date and old.date < turn.date for old in self._outdated.get(key, ()))
        return not returned and any(self._marked("learned", text) for text in _texts_to_note(new, said))

    def note(self, new: Memory, said: str) -> None:
        self._new.add(_key(new.text))
        self.notes |= {
            key: Judgement()
            for text in _texts_to_note(new, said)
            for key in judgement_keys("learned", [new.project], text)
        }

    def note_proposed(self, new: Memory, subject: str) -> None:
        """Record a proposal of the rules. While it waits, a model may still learn from the same sentence."""
        self._new.add(_key(new.text))
        self.notes |= dict.fromkeys(judgement_keys("proposed", [new.project], new.text), Judgement([subject]))

    def _with_status(self, *statuses: Status) -> Iterable[Memory]:
        return (memory for memory in self.stored if memory.status in statuses)

    @cached_property
    def _episodes(self) -> dict[str | None, Memory]:
        return {each.source: each for each in self._with_status(Status.ACTIVE) if each.origin is Origin.ACCOUNT}

    @cached_property
    def _active_texts(self) -> set[str]:
        """The texts that active memories hold, each whole and sentence by sentence."""
        active = self._with_status(Status.ACTIVE)
        return {_key(text) for memory in active for text in (memory.text, *statements(memory.text))}

    @cached_property
    def _forgotten(self) -> list[ParsedText]:
        return [ParsedText(f"{memory.content}\n{memory.quote}") for memory in self._with_status(Status.FORGOTTEN)]

    @cached_property
    def _outdated(self) -> dict[str, list[Memory]]:
        found: dict[str, list[Memory]] = {}
        for memory in self._with_status(Status.SUPERSEDED, Status.EXPIRED):
            found.setdefault(_key(memory.text), []).append(memory)
        return found


def _key(text: str) -> str:
    return repeat_key(text).lower()


def _texts_to_note(new: Memory, said: str) -> list[str]:
    return [new.text, said] if len(said.encode()) >= _DISTINCT_BYTES else [new.text]


def _restates(new: ParsedText, old: ParsedText) -> bool:
    return share(new.words, old.words) >= _RESTATED_SHARE and not absent(new.specifics.values, old.known)
