"""What has been judged and decided, so that neither a model nor the user is asked the same thing twice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from exomemory.changes import Change, Op, wording
from exomemory.memory import Kind, Memory
from exomemory.store.erasures import marks_in, project_key, read_files, text_key
from exomemory.store.state.ledger import Ledger, Table
from exomemory.text.normalise import digest, repeat_key

_MOST_REFUSALS = 3  # of answers to one question, after which asking again is unlikely to be worth its price


class Judgement(NamedTuple):
    about: Sequence[str] = ()  # the wording of each memory that it settles
    refusals: int = 0  # how often the guard refused the answer; 0 if it was accepted

    @classmethod
    def of(cls, memories: Iterable[Memory]) -> "Judgement":
        return cls([wording(memory) for memory in memories])


class ErasedTexts:
    """The texts that the user has erased, which no file or transcript may bring back. Only `remember` can."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._marks = {(mark.text, mark.project) for mark in marks_in(read_files(ledger.home))}

    def __bool__(self) -> bool:
        return bool(self._marks or self._in_ledger)

    def holds(self, text: str, projects: Sequence[str | None]) -> bool:
        """Whether a memory with this text was erased, which was global or belonged to one of `projects`."""
        owners = {None, *projects}
        if self._marks and (key := text_key(text)) and any((key, project_key(each)) in self._marks for each in owners):
            return True
        if not self._in_ledger:
            return False
        said = repeat_key(text)
        earlier = [digest("erased", said), *(f"erased {digest(each, said.lower(), size=5)}" for each in owners)]
        return not self._in_ledger.isdisjoint(earlier)

    @cached_property
    def _in_ledger(self) -> set[str]:
        """Release 0.4.0 kept its hashes in the ledger: some for followed files, and others for transcripts."""
        followed = {key for record in self._ledger.items("erased notes").values() for key in record["digests"]}
        return followed | {key for key in self._ledger.keys("judgements") if key.startswith("erased ")}


class Judgements(Table[Judgement]):
    """About the store, or about the files at `path`. Steps choose their own keys. It is read once."""

    name, record = "judgements", Judgement

    def __init__(self, ledger: Ledger, path: str | None = None) -> None:
        super().__init__(ledger)
        self._space = f"{self.name} {path or ''}".strip()

    @cached_property
    def known(self) -> dict[str, Judgement]:
        return self.items()

    @cached_property
    def erased(self) -> ErasedTexts:
        return ErasedTexts(self._ledger)

    def put(self, records: Mapping[str, Judgement]) -> None:
        super().put({key: record for key, record in records.items() if self.known.get(key) != record})
        self.known.update(records)

    def is_settled(self, key: str) -> bool:
        return key in self.known and not 0 < self.known[key].refusals < _MOST_REFUSALS

    def refused_again(self, key: str) -> Judgement:
        return Judgement(refusals=self.known.get(key, Judgement()).refusals + 1)

    def is_compared(self, memory: Memory) -> bool:
        """Whether a model has seen it beside every neighbour that it then had. A new label does not change that."""
        # Release 0.3.0 noted the fingerprint, which holds the kind that the memory had then.
        earlier = (replace(memory, kind=kind).fingerprint for kind in Kind)
        return bool(self.known) and (f"compared {wording(memory)}" in self.known or any(map(self.known.get, earlier)))

    @staticmethod
    def compared(memories: Iterable[Memory]) -> dict[str, Judgement]:
        return {f"compared {wording(memory)}": Judgement.of([memory]) for memory in memories}

    def reopen(self, memories: Sequence[Memory]) -> None:
        """Let `memories` be judged afresh."""
        if memories:
            texts, prints = set(map(wording, memories)), {memory.fingerprint for memory in memories}
            self.delete([key for key, each in self.known.items() if key in prints or texts.intersection(each.about)])

    def was_made(self, change: Change) -> bool:
        """Whether this was done once before. Only the user can have brought its memories back."""
        return bool(self.known) and _made(change) in self.known

    def note_made(self, changes: Iterable[Change]) -> None:
        self.put({_made(change): Judgement() for change in changes})

    def is_declined(self, change: Change) -> bool:
        return bool(self.known or self._anywhere) and (
            _declined(change) in self.known or _declined(change) in self._anywhere
        )

    def decline(self, changes: Iterable[Change]) -> None:
        self.put({_declined(change): Judgement() for change in changes})

    @cached_property
    def _anywhere(self) -> set[str]:
        """Release 0.3.0 did not note which files a declined change was about."""
        return self._ledger.keys("declined anywhere")


def _made(change: Change) -> str:
    return f"made {replace(change, path='').subject}"


def _declined(change: Change) -> str:
    """Saying no to a merge says no to a replacement too, but saying no to shortening does not stop expiry."""
    return f"declined {'' if change.op in (Op.MERGE, Op.SUPERSEDE) else change.op}-{replace(change, path='').subject}"


class SavedVerdict(NamedTuple):
    by: str
    model: str
    time: float  # Unix time
    value: Any  # the step's verdict, as JSON


class SavedVerdicts(Table[SavedVerdict]):
    """By question key, until the verdict has been applied."""

    name, record = "saved verdicts", SavedVerdict
