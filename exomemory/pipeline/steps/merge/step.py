"""What a judge is asked about groups of similar memories, and what is remembered of its answers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from exomemory.changes import Plan, subject, wording
from exomemory.judge.protocol import Claim, Entries, Question, Relation, Shape, Verdict, shown
from exomemory.judge.rules import likeness
from exomemory.memory import JudgedBy, Memory, Origin
from exomemory.pipeline.step import Outcome, Snapshot, Step
from exomemory.pipeline.steps import confirm
from exomemory.pipeline.steps.merge.groups import groups
from exomemory.pipeline.steps.merge.resolve import resolve
from exomemory.store.state.judgements import Judgement, Judgements

Claims = tuple[Claim, ...]
_GROUP = "group "  # starts the key of a record of memories that were found distinct


@dataclass(frozen=True)
class Group(Question):
    """Its memories come oldest first."""

    excerpts: dict[str, str] = field(default_factory=dict)  # what is shown of each long one, by id

    @cached_property
    def key(self) -> str:
        return f"{self.step}-{subject(self.memories)}" + ("-partial" if self.excerpts else "")


@dataclass(frozen=True)
class Duplicate:
    ids: list[str]
    text: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Update:
    outdated: list[str]
    current: str
    reason: str = ""


class Merge(Step[Group, Claims]):
    name, asks, reply = "merge", "groups", {"duplicates": Duplicate, "updates": Update}
    question, verdict = Group, Claims
    rewrites = overlapping = True

    def questions(self, snapshot: Snapshot) -> list[Group]:
        # Claude's account of a conversation is only ever an episode, so it neither absorbs nor replaces a memory.
        return self._groups([memory for memory in snapshot.changeable if memory.origin is not Origin.ACCOUNT], snapshot)

    def _groups(self, memories: Sequence[Memory], snapshot: Snapshot) -> list[Group]:
        if len(memories) < 2 or all(map(snapshot.judgements.is_compared, memories)):
            return []
        found = groups(memories, snapshot.similar(memories), _already_judged(memories, snapshot))
        return [Group(self.name, members, excerpts) for members, excerpts in found]

    def show(self, question: Group) -> Any:
        return [shown(memory, question.excerpts.get(memory.id)) for memory in question.memories]

    def read(self, entries: Entries, shape: Shape, damaged: Sequence[str]) -> dict[str, Claims]:
        # A pair may be shown twice, as excerpts and whole. Of its two claims, the one with the full text counts.
        duplicates = sorted(entries["duplicates"], key=lambda each: -len(each.text))
        claims = [Claim(Relation.DUPLICATE, tuple(each.ids), each.reason, each.text) for each in duplicates]
        claims += [Claim(Relation.UPDATE, tuple(u.outdated), u.reason, current=u.current) for u in entries["updates"]]
        grouped: dict[str, list[Claim]] = {key: [] for key in shape}
        for claim in claims:
            named = set(claim.named) - {""}
            # Groups overlap, so a claim belongs to each that holds it. The guard refuses one that fits none.
            homes = [key for key, ids in shape.items() if named and named <= set(ids)]
            for key in homes or [max(shape, key=lambda key: len(named.intersection(shape[key])))]:
                same = ((set(other.ids), other.current) == (set(claim.ids), claim.current) for other in grouped[key])
                if len(homes) < 2 or not any(same):
                    grouped[key].append(claim)
        # Saying nothing means "distinct", which must not be read into an entry that was only malformed.
        for entry in damaged:
            for key in [key for key, ids in shape.items() if any(name in entry for name in ids)] or shape:
                if not grouped.get(key):
                    grouped.pop(key, None)
        return {key: tuple(found) for key, found in grouped.items()}

    def fallback(self, question: Group) -> Claims:
        return likeness.claims(question.memories)

    def resolve(self, answers: Sequence[tuple[Group, Verdict[Claims]]], snapshot: Snapshot) -> Outcome:
        heard = []
        in_full: dict[str, Group] = {}
        for question, verdict in answers:
            from_excerpts = () if verdict.judged_by is JudgedBy.RULES else verdict.value
            rereads = {claim: self._in_full(question, claim) for claim in from_excerpts}
            in_full |= {group.key: group for group in rereads.values() if group}
            heard.append((question, replace(verdict, value=tuple(c for c in verdict.value if not rereads.get(c)))))
        plan, again = resolve(heard, snapshot.taken)
        outcome = replace(confirm.required(plan), again=again)
        outcome.follow_ups += in_full.values()
        outcome.follow_ups += self._regrouped([q for q, v in answers if v.judged_by is JudgedBy.RULES], plan, snapshot)
        return outcome

    def _in_full(self, question: Group, claim: Claim) -> Group | None:
        """The question to ask with whole texts, if `claim` rests on an excerpt."""
        named = tuple(memory for memory in question.memories if memory.id in claim.named)
        return Group(self.name, named) if len(named) > 1 and question.excerpts.keys() & claim.named else None

    def _regrouped(self, ruled: Sequence[Group], plan: Plan, snapshot: Snapshot) -> list[Group]:
        """New groups from those that the rules have changed. Unlike a model, the rules cost nothing to ask again."""
        changes = [
            change for change in plan.changes if not (change.by_model or snapshot.judgements.is_declined(change))
        ]
        after = {memory.id: memory for change in changes for memory in change.after}
        left = {m.id: m for question in ruled if not after.keys().isdisjoint(question.ids) for m in question.memories}
        in_order = {key: left[key] for key in snapshot.active if key in left} | after
        return self._groups([memory for memory in in_order.values() if memory.active], snapshot)

    def refresh(self, question: Group, snapshot: Snapshot) -> Group | None:
        memories = snapshot.relabelled(question.memories)
        excerpts = {memory.id: question.excerpts[memory.id] for memory in memories if memory.id in question.excerpts}
        return Group(self.name, memories, excerpts) if len(memories) > 1 else None

    def judgements(
        self, settled: Sequence[tuple[Group, Claims]], unsettled: Collection[str], snapshot: Snapshot
    ) -> dict[str, Judgement]:
        """The records depend on wording alone, so a memory is not compared again when only its labels change."""
        records = {}
        for question, claims in settled:
            named = {name for claim in claims for name in claim.named}
            if len(distinct := [memory for memory in question.memories if memory.id not in named]) > 1:
                records[_GROUP + question.key] = Judgement.of(distinct)
        return records | Judgements.compared(memory for memory in snapshot.changeable if memory.id not in unsettled)


def _already_judged(memories: Sequence[Memory], snapshot: Snapshot) -> Callable[[int, int], bool]:
    """A test for two places in `memories`: whether a model need not see them together again."""
    if not snapshot.judgements.known:
        return lambda one, other: False
    met = defaultdict(set)
    for key, record in snapshot.judgements.known.items():
        for text in record.about if key.startswith(_GROUP) else ():
            met[text].add(key)
    compared = list(map(snapshot.judgements.is_compared, memories))
    seen_in = [met[wording(memory)] for memory in memories]
    return lambda one, other: (compared[one] and compared[other]) or not seen_in[one].isdisjoint(seen_in[other])


STEP = Merge()
