"""The second reading: a separate request, which sees the texts of a change but not its reason, checks that it holds."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from exomemory.changes import Change, Op, Plan
from exomemory.judge.protocol import Question, Verdict, shown
from exomemory.memory import Memory
from exomemory.pipeline.guard.checks import Decision, Ruling, add_by_ruling, hold_back
from exomemory.pipeline.step import Outcome, Snapshot, Step
from exomemory.reasons import Reason, because
from exomemory.store.state.judgements import Judgement
from exomemory.text.normalise import clip, digest, repeat_key

# The narrow thing that is asked about each sort of change, as the prompt names it.
_CHECKS = {Op.MERGE: "merge", Op.SUPERSEDE: "replace", Op.PROMOTE: "digest", Op.SHORTEN: "digest", Op.UPDATE: "end"}
_REASON_CHARS = 300
_MISSED = because("no_second_reading")


@dataclass(frozen=True)
class Check(Question):
    change: Change

    @cached_property
    def key(self) -> str:
        return f"{self.step}-{digest(self.change.op, self.change.subject, self.result.content, self.result.expires)}"

    @property
    def ids(self) -> list[str]:
        return [next((old.id for old in self.memories if old.id != self.result.id), self.result.id)]

    @property
    def result(self) -> Memory:
        return self.change.after[-1]


@dataclass(frozen=True, kw_only=True)
class Confirmation:
    id: str
    reason: str = ""  # before `holds`, so that a model compares before it decides
    holds: bool


def required(plan: Plan) -> Outcome:
    """`plan` without the changes in which a model rewords, retires or ends a memory, and a question for each."""
    sure = replace(plan, changes=[change for change in plan.changes if not _needs_one(change)])
    return Outcome(sure, [Check(Confirm.name, change.before, change) for change in plan.changes if _needs_one(change)])


def missed(proposals: Iterable[Change]) -> list[Check]:
    """The questions for those proposals that wait only because no model gave them their second reading."""
    earlier = ((change, _before_it_was_missed(change.reason)) for change in proposals)
    return [Check(Confirm.name, each.before, replace(each, reason=why)) for each, why in earlier if why is not None]


def _before_it_was_missed(reason: str) -> str | None:
    """The reason without the remark that it had no second reading. None if it has no such remark."""
    if isinstance(reason, Reason) and reason.values.get("remark") == _MISSED:
        return cast(str, reason.values["reason"])
    # The remark stands alone where the judge gave no reason, and an earlier release saved no code.
    plain = "" if reason == _MISSED else reason.removesuffix(f" ({_MISSED})")
    return None if plain == reason else plain


def _needs_one(change: Change) -> bool:
    if not change.by_model or change.op not in _CHECKS:
        return False
    return change.op is Op.UPDATE or len({repeat_key(m.content) for m in (*change.before, *change.after)}) > 1


class Confirm(Step[Check, Confirmation]):
    name, asks, reply = "confirm", "checks", {"checks": Confirmation}
    question, verdict = Check, Confirmation
    concludes = True

    def show(self, question: Check) -> Any:
        op, result = question.change.op, question.result
        item = {"id": question.ids[0], "check": _CHECKS[op]}
        if op is Op.UPDATE:
            return item | {"old": [_text(result)], "new": {"last_day": str(result.expires)}}
        old = [memory for memory in question.memories if op is not Op.SUPERSEDE or memory.id != result.id]
        return item | {"old": list(map(_text, old)), "new": _text(result)}

    def fallback(self, question: Check) -> None:
        return None

    def resolve(self, answers: Sequence[tuple[Check, Verdict[Confirmation]]], snapshot: Snapshot) -> Outcome:
        def raised(change: Change) -> str | None:
            """A doubt if a memory has become more important since the guard checked the change."""
            now = ((old, snapshot.active.get(old.id, old)) for old in change.before)
            return next(
                (because("more_important_now", id=old.id) for old, m in now if m.importance > old.importance), None
            )

        plan = Plan()
        for question, verdict in answers:
            objection = clip(verdict.value.reason, _REASON_CHARS)
            doubt = because("reading_objects", objection=objection) if objection else because("reading_disagrees")
            ruling = Ruling(Decision.APPLY) if verdict.value.holds else Ruling(Decision.PROPOSE, doubt)
            add_by_ruling(plan, question.change, ruling)
        return Outcome(hold_back(plan, raised))

    def unanswered(self, questions: Sequence[Check]) -> Plan:
        plan = Plan()
        for question in questions:
            add_by_ruling(plan, question.change, Ruling(Decision.PROPOSE, _MISSED))
        return plan

    def refresh(self, question: Check, snapshot: Snapshot) -> Check | None:
        return question if snapshot.holds(question.memories) else None

    def judgements(
        self, settled: Sequence[tuple[Check, Confirmation]], unsettled: Collection[str], snapshot: Snapshot
    ) -> dict[str, Judgement]:
        """A merged memory is not compared again if its sources had been."""
        judgements = snapshot.judgements
        made = (
            check for check, _ in settled if check.result.id in snapshot.active and check.result.id not in unsettled
        )
        return judgements.compared(check.result for check in made if all(map(judgements.is_compared, check.memories)))


def _text(memory: Memory) -> dict[str, Any]:
    return {name: value for name, value in shown(memory).items() if name != "id"}


STEP = Confirm()
