"""The merge step: from verdicts about groups to a plan."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from exomemory.changes import Change, Op, Plan
from exomemory.judge.questions import Finding, Question, Relation, Verdict
from exomemory.memory import JudgedBy, Memory
from exomemory.pipeline.guard.checks import Outcome, Ruling, check_merge, check_supersede, file, hold_back
from exomemory.pipeline.guard.reading import Reading, listed
from exomemory.pipeline.successor import author_of, successor
from exomemory.text.compare.specifics import absent
from exomemory.text.compare.words import share
from exomemory.text.normalise import clean, clip

# So few retirements are easy to read in a report, however small the store.
_ALWAYS_ALLOWED = 5
_REPLACED_SHARE = 1 / 5
# Merging every memory with a twin halves a store. To go further, a judge must have merged wholesale.
_MERGED_SHARE = 1 / 2
# A memory that shares this much with another, and has no value of its own, plainly restates it.
_RESTATED_SHARE = 0.5
# A judge's reason is shown on a line or two.
_REASON_CHARS = 300


def resolve(answers: Iterable[tuple[Question, Verdict]], taken: Container[str]) -> tuple[Plan, set[str]]:
    """The guarded plan, and the keys of the questions to ask again. `taken` holds the ids that are in use."""
    run = _Run(taken)
    for question, verdict in answers:
        if verdict.findings:
            run.hear(question, verdict)
    run.admit_proposals()
    return run.plan, run.again


def merged(sources: Sequence[Memory], text: str, judged_by: JudgedBy, reason: str, taken: Container[str]) -> Change:
    """The change that makes `text` stand for `sources`. It has not been through the guard."""
    return Change.succeed(Op.MERGE, sources, successor(sources, text, judged_by, taken), reason, judged_by)


def consent(plan: Plan, active: int, *, unattended: bool = False, earlier: int = 0) -> Plan:
    """`plan`, with what would retire too much of a store of `active` memories left as proposals.

    `earlier` memories were replaced by previous rounds of the same maintenance.
    """
    active += earlier
    replaced = earlier + count_replaced(plan.changes)
    held: dict[Op, str] = {}
    if unattended:
        held[Op.SUPERSEDE] = "an unattended run replaces nothing"
    if replaced > max(_ALWAYS_ALLOWED, active * _REPLACED_SHARE):
        held[Op.SUPERSEDE] = f"this run would replace {replaced} of {active} memories"
    merges = [change for change in plan.changes if change.op is Op.MERGE and _by_model(change)]
    retired = replaced + sum(len(change.before) - 1 for change in merges)
    limit = max(_ALWAYS_ALLOWED, active * _MERGED_SHARE)
    if retired > limit and replaced + sum(map(_absorbed, merges)) > limit:
        held[Op.MERGE] = held[Op.SUPERSEDE] = f"this run would retire {retired} of {active} memories"
    return hold_back(
        plan, lambda change: held.get(change.op) if change.op is Op.SUPERSEDE or _by_model(change) else None
    )


def count_replaced(changes: Iterable[Change]) -> int:
    """How many memories `changes` retire as out of date."""
    return sum(len(change.before) - 1 for change in changes if change.op is Op.SUPERSEDE)


def _by_model(change: Change) -> bool:
    return change.judged_by in (JudgedBy.CLAUDE, JudgedBy.HOST)


def _absorbed(change: Change) -> int:
    """How many of a merge's sources said something that the fullest of them did not."""
    fullest, *others = sorted(map(Reading.of, change.before), key=lambda source: -len(source.text))
    return sum(
        share(other.words, fullest.words) < _RESTATED_SHARE or bool(absent(other.specifics.values, fullest.known))
        for other in others
    )


@dataclass
class _Run:
    """What the verdicts heard so far have claimed. Groups overlap, and a memory can be changed only once."""

    taken: Container[str]
    plan: Plan = field(default_factory=Plan)
    again: set[str] = field(default_factory=set)
    made: set[str] = field(default_factory=set)
    claimed: dict[str, Change] = field(default_factory=dict)
    waiting: list[tuple[Question, Change, Ruling]] = field(default_factory=list)

    def __contains__(self, memory_id: object) -> bool:
        return memory_id in self.made or memory_id in self.taken

    def hear(self, question: Question, verdict: Verdict) -> None:
        members = {memory.id: memory for memory in question.memories}
        # A judge that puts one memory in two findings contradicts itself, and neither finding can be trusted.
        uses = Counter(name for finding in verdict.findings for name in _named(finding))
        for given in verdict.findings:
            finding = replace(given, reason=clip(clean(given.reason), _REASON_CHARS))
            named = _named(finding)
            sources = [memory for memory in members.values() if memory.id in named]
            if unknown := [name for name in named if name not in members]:
                fault = f"it names an unknown id: {listed(map(clean, unknown))}"
            elif twice := [name for name in named if uses[name] > 1]:
                fault = f"it uses an id twice: {listed(twice)}"
            else:
                fault = "" if len(sources) > 1 else "it names fewer than two memories"
            if fault:
                change, ruling = _attempt(finding, sources, verdict.judged_by), Ruling(Outcome.REFUSE, fault)
            else:
                change, ruling = self._weigh(finding, sources, verdict.judged_by)
            if ruling.outcome is Outcome.REFUSE:
                file(self.plan, change, ruling)
                self.again.add(question.key)
            elif ruling.outcome is Outcome.PROPOSE:
                self.waiting.append((question, change, ruling))
            elif self._is_free(question, change):
                file(self.plan, change, ruling)
                self.claimed.update(dict.fromkeys(change.ids, change))
                self.made.update(memory.id for memory in change.after)

    def admit_proposals(self) -> None:
        """Proposals come last and may overlap: one that is never accepted must hold up nothing else."""
        offered: set[tuple[Op, frozenset[str]]] = set()
        for question, change, ruling in self.waiting:
            key = change.op, frozenset(change.ids)
            if key not in offered and self._is_free(question, change):
                offered.add(key)
                file(self.plan, change, ruling)

    def _weigh(self, finding: Finding, sources: list[Memory], by: JudgedBy) -> tuple[Change, Ruling]:
        if finding.relation is Relation.UPDATE:
            change, ruling = _replacement(finding, sources, by)
        else:
            author = author_of(finding.text, sources)
            ruling = check_merge(sources, author.content if author else clean(finding.text))
            if ruling.outcome is Outcome.REFUSE:
                return _attempt(finding, sources, by), ruling
            change = merged(sources, finding.text, by, finding.reason, self)
        if ruling.outcome is Outcome.REFUSE:
            return _attempt(finding, sources, by), ruling
        return change, Ruling(Outcome.PROPOSE) if finding.unsure and ruling.outcome is Outcome.APPLY else ruling

    def _is_free(self, question: Question, change: Change) -> bool:
        """False if an applied change has taken one of its memories. Unless that did the same, ask again."""
        earlier = next((self.claimed[name] for name in change.ids if name in self.claimed), None)
        if earlier and not (earlier.op is change.op and set(change.ids) <= set(earlier.ids)):
            self.again.add(question.key)
        return earlier is None


def _named(finding: Finding) -> list[str]:
    return [*finding.ids, finding.current] if finding.relation is Relation.UPDATE else list(finding.ids)


def _replacement(finding: Finding, sources: list[Memory], by: JudgedBy) -> tuple[Change, Ruling]:
    place = next(at for at, memory in enumerate(sources) if memory.id == finding.current)
    current, outdated = sources[place], sources[:place] + sources[place + 1 :]
    ruling = check_supersede(outdated, current)
    # Dates have no time of day. Within a day the order of saving is the only evidence, and it is too weak to refuse on.
    if ruling.outcome is Outcome.APPLY and (later := [old for old in sources[place + 1 :] if old.date == current.date]):
        ruling = Ruling(Outcome.PROPOSE, f"{current.id} comes before {later[0].id}, so it may be the older")
    heir = replace(current, pinned=any(memory.pinned for memory in sources))
    lasting = next((old.kind for old in outdated if not old.fades), None)
    if heir.fades and lasting:  # or the fact would be gone altogether once the episode expires
        heir = replace(heir, kind=lasting)
    return Change.succeed(Op.SUPERSEDE, [*outdated, current], heir, finding.reason, by), ruling


def _attempt(finding: Finding, sources: Sequence[Memory], by: JudgedBy) -> Change:
    """A refused finding, for the report. It carries nothing of the text that was refused."""
    op = Op.SUPERSEDE if finding.relation is Relation.UPDATE else Op.MERGE
    return Change(op, finding.reason, by, tuple(sources))
