"""From claims about groups to a plan, through the guard."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from exomemory.changes import Change, Op, Plan
from exomemory.judge.protocol import Claim, Question, Relation, Verdict
from exomemory.memory import JudgedBy, Memory
from exomemory.pipeline.guard.checks import Decision, Ruling, add_by_ruling, check_merge, check_supersede
from exomemory.pipeline.guard.parsed_text import listed
from exomemory.pipeline.successor import author_of, successor
from exomemory.reasons import because, edited
from exomemory.text.normalise import clean, clip

# A judge's reason is shown on a line or two.
_REASON_CHARS = 300


def resolve(
    answers: Iterable[tuple[Question, Verdict[tuple[Claim, ...]]]], taken: Container[str]
) -> tuple[Plan, set[str]]:
    """The guarded plan, and the keys of the questions to ask again. `taken` holds the ids that are in use."""
    resolver = _Resolver(taken)
    for question, verdict in answers:
        if verdict.value:
            resolver.add(question, verdict)
    resolver.add_proposals()
    return resolver.plan, resolver.again


def merged(sources: Sequence[Memory], text: str, judged_by: JudgedBy, reason: str, taken: Container[str]) -> Change:
    """The change that makes `text` stand for `sources`. It has not been through the guard."""
    return Change.succeed(Op.MERGE, sources, successor(sources, text, judged_by, taken), reason, judged_by)


@dataclass
class _Resolver:
    """What the verdicts so far have changed. Groups overlap, and a memory can be changed only once."""

    taken: Container[str]
    plan: Plan = field(default_factory=Plan)
    again: set[str] = field(default_factory=set)
    made: set[str] = field(default_factory=set)
    changed: dict[str, Change] = field(default_factory=dict)
    waiting: list[tuple[Question, Change, Ruling]] = field(default_factory=list)

    def __contains__(self, memory_id: object) -> bool:
        return memory_id in self.made or memory_id in self.taken

    def add(self, question: Question, verdict: Verdict[tuple[Claim, ...]]) -> None:
        members = {memory.id: memory for memory in question.memories}
        # A judge that puts one memory in two claims contradicts itself, and neither claim can be trusted.
        uses = Counter(name for claim in verdict.value for name in claim.named)
        for given in verdict.value:
            claim = replace(given, reason=edited(given.reason, lambda text: clip(clean(text), _REASON_CHARS)))
            named = claim.named
            sources = [memory for memory in members.values() if memory.id in named]
            if unknown := [name for name in named if name not in members]:
                fault: str = because("names_unknown_id", ids=listed(map(clean, unknown)))
            elif twice := [name for name in named if uses[name] > 1]:
                fault = because("uses_these_ids_twice", ids=listed(twice))
            else:
                fault = "" if len(sources) > 1 else because("names_too_few")
            if fault:
                change, ruling = _refused(claim, sources, verdict.judged_by), Ruling(Decision.REFUSE, fault)
            else:
                change, ruling = self._checked(claim, sources, verdict.judged_by)
            if ruling.outcome is Decision.REFUSE:
                add_by_ruling(self.plan, change, ruling)
                self.again.add(question.key)
            elif ruling.outcome is Decision.PROPOSE:
                self.waiting.append((question, change, ruling))
            elif self._is_free(question, change):
                add_by_ruling(self.plan, change, ruling)
                self.changed.update(dict.fromkeys(change.ids, change))
                self.made.update(memory.id for memory in change.after)

    def add_proposals(self) -> None:
        """Proposals come last and may overlap: one that is never accepted must hold up nothing else."""
        offered: set[tuple[Op, frozenset[str]]] = set()
        for question, change, ruling in self.waiting:
            key = change.op, frozenset(change.ids)
            if key not in offered and self._is_free(question, change):
                offered.add(key)
                add_by_ruling(self.plan, change, ruling)

    def _checked(self, claim: Claim, sources: list[Memory], by: JudgedBy) -> tuple[Change, Ruling]:
        if claim.relation is Relation.UPDATE:
            change, ruling = _replacement(claim, sources, by)
        else:
            author = author_of(claim.text, sources)
            ruling = check_merge(sources, author.content if author else clean(claim.text))
            if ruling.outcome is Decision.REFUSE:
                return _refused(claim, sources, by), ruling
            change = merged(sources, claim.text, by, claim.reason, self)
        if ruling.outcome is Decision.REFUSE:
            return _refused(claim, sources, by), ruling
        return change, Ruling(Decision.PROPOSE) if claim.unsure and ruling.outcome is Decision.APPLY else ruling

    def _is_free(self, question: Question, change: Change) -> bool:
        """False if an earlier change took one of its memories. The question is then asked again, unless they agree."""
        earlier = next((self.changed[name] for name in change.ids if name in self.changed), None)
        if earlier and not (earlier.op is change.op and set(change.ids) <= set(earlier.ids)):
            self.again.add(question.key)
        return earlier is None


def _replacement(claim: Claim, sources: list[Memory], by: JudgedBy) -> tuple[Change, Ruling]:
    place = next(at for at, memory in enumerate(sources) if memory.id == claim.current)
    current, outdated = sources[place], sources[:place] + sources[place + 1 :]
    ruling = check_supersede(outdated, current)
    # Dates have no time of day. Within a day the order of saving is the only evidence, and it is too weak to refuse on.
    if ruling.outcome is Decision.APPLY and (
        later := [old for old in sources[place + 1 :] if old.date == current.date]
    ):
        ruling = Ruling(Decision.PROPOSE, because("saved_earlier", id=current.id, other=later[0].id))
    heir = replace(current, pinned=any(memory.pinned for memory in sources))
    lasting = next((old.kind for old in outdated if not old.fades), None)
    if heir.fades and lasting:  # or the fact would be gone altogether once the episode expires
        heir = replace(heir, kind=lasting)
    return Change.succeed(Op.SUPERSEDE, [*outdated, current], heir, claim.reason, by), ruling


def _refused(claim: Claim, sources: Sequence[Memory], by: JudgedBy) -> Change:
    """A refused claim, for the report. It carries nothing of the text that was refused."""
    op = Op.SUPERSEDE if claim.relation is Relation.UPDATE else Op.MERGE
    return Change(op, claim.reason, by, tuple(sources))
