"""One pass of the pipeline over a set of memories. Each step sees what the steps before it would leave."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from exomemory.changes import Change, Op, Plan, Report, subject
from exomemory.errors import Notice
from exomemory.judge.panel import Panel
from exomemory.judge.questions import Answer, Question, Step
from exomemory.memory import JudgedBy, Memory
from exomemory.pipeline.group import groups
from exomemory.pipeline.guard import checks
from exomemory.pipeline.steps import encode, merge, promote, shorten
from exomemory.pipeline.steps.expire import expire
from exomemory.pipeline.steps.repeats import repeats
from exomemory.service import proposals
from exomemory.service.marks import Marks
from exomemory.service.workspace import Workspace


class Sweep:
    def __init__(
        self,
        work: Workspace,
        memories: Sequence[Memory],
        taken: Iterable[str],
        panel: Panel,
        *,
        path: str | None = None,  # of the files that the memories come from, if not the store
        fallback: bool = True,  # whether the rules promote, shorten and match when no model does
        unattended: bool = False,
        replaced: int = 0,  # by earlier pages of the same maintenance, which count towards the need for consent
    ) -> None:
        self._work, self._panel, self._fallback, self._unattended = work, panel, fallback, unattended
        self.active = {memory.id: memory for memory in memories if memory.active}
        self._count = len(self.active)
        self._taken = {*taken, *self.active}
        self._path, self._marks, self._replaced = path, Marks(work, path), replaced
        self._answered: list[Answer] = []  # by a model
        self._again: set[str] = set()
        self.plan = Plan()

    def maintain(self) -> None:
        config, today = self._work.config, self._work.today
        self._take(Plan(encode.reclassify(self._ask(encode.questions(self.active.values()), fallback=False))))
        self._take(repeats(self.active.values()))
        self._take(promote.resolve(self._ask(promote.questions(self.active.values(), config)), self._taken))
        self._take(Plan(expire(self.active.values(), today, config)))
        self.consolidate()
        self._take(shorten.resolve(self._ask(shorten.questions(self.active.values(), today, config)), self._taken))
        self._take(repeats(self.active.values()))

    def consolidate(self) -> None:
        self._take(repeats(self.active.values()))
        pool = list(self.active.values())
        while pool:
            questions = self._merge_questions(pool)
            answers = self._ask(questions)
            plan, again = merge.resolve(answers, self._taken)
            self._again |= again
            plan = merge.consent(plan, self._count, unattended=self._unattended, earlier=self._replaced)
            changes = self._take(checks.hold_back(plan, self._taken_back))
            # A model is asked once. The rules cost nothing, so they go on until a second run would find no more.
            by_rules = all(verdict.judged_by is JudgedBy.RULES for _, verdict in answers) and not self._panel.calls
            pool = self._around(changes, questions) if by_rules else []

    def _taken_back(self, change: Change) -> str | None:
        again = change.judged_by is not JudgedBy.RULES and self._marks.was_taken_back(change)
        return "you took this back before" if again else None

    def _around(self, changes: Sequence[Change], questions: Sequence[Question]) -> list[Memory]:
        """What is left of the groups that `changes` broke up. Their questions no longer count as pending."""
        changed = {key for change in changes for key in change.ids}
        broken = {id(q): q for q in questions if not changed.isdisjoint(memory.id for memory in q.memories)}
        self._panel.pending[:] = [question for question in self._panel.pending if id(question) not in broken]
        left = {memory.id for q in broken.values() for memory in q.memories} | {change.result for change in changes}
        return [memory for memory in self.active.values() if memory.id in left]

    def accept(self, ids: Sequence[str]) -> None:
        """Make the proposals with these ids part of the plan."""
        if not ids:
            return
        offered = {change.id: change for change in proposals.waiting(self._work, self._path) + self.waiting()}
        for change in proposals.choose(list(offered.values()), ids):
            possible = self.leaves_alone(change.before)
            self._take(Plan([proposals.accepted(change)]) if possible else Plan(rejected=[proposals.overtaken(change)]))

    def _merge_questions(self, memories: Sequence[Memory]) -> list[Question]:
        semantic = self._work.semantic if len(memories) > 1 and not self._unattended else None
        return [Question(Step.MERGE, group) for group in groups(memories, semantic.pairs(memories) if semantic else ())]

    def _ask(self, questions: Sequence[Question], *, fallback: bool = True) -> list[Answer]:
        unasked = [question for question in questions if not self._marks.is_settled(question)]
        answers = self._panel.ask(unasked, fallback=fallback and self._fallback)
        self._answered += [answer for answer in answers if answer[1].judged_by is not JudgedBy.RULES]
        return answers

    def _take(self, plan: Plan) -> list[Change]:
        """Add a step's plan to the whole, and its changes to the memories that later steps see."""
        plan = replace(plan, changes=proposals.undeclined(self._work, plan.changes))
        for change in plan.changes:
            for memory in change.after:
                self._taken.add(memory.id)
                if memory.active:
                    self.active[memory.id] = memory
                else:
                    self.active.pop(memory.id, None)
        self.plan.extend(plan)
        return plan.changes

    @property
    def answered(self) -> set[str]:
        """The keys of the questions that a model answered."""
        return {question.key for question, _ in self._answered}

    def leaves_alone(self, memories: Iterable[Memory]) -> bool:
        """Whether the plan leaves `memories` as they are."""
        return all(old.id in self.active and self.active[old.id].fingerprint == old.fingerprint for old in memories)

    def waiting(self) -> list[Change]:
        """The proposals that still make sense once the changes are made, each once."""
        current = {
            subject(change.before): change
            for change in reversed(self.plan.proposals)
            if self.leaves_alone(change.before)
        }
        return proposals.undeclined(self._work, reversed(current.values()))

    def report(self, changes: list[Change], stale: Sequence[Change] = (), run: str | None = None) -> Report:
        """The report for the `changes` that were made, or would be."""
        panel = self._panel
        self._work.notices += panel.notices()
        if self.plan.rejected:
            count = len(self.plan.rejected)
            self._work.notices.append(Notice("verdict_refused", f"{count} change(s) were refused; those memories stay"))
        pending = sum(
            1 for question in panel.pending if question.step is Step.MERGE or question.memories[0].id in self.active
        )
        pending += len(self._refused())
        return Report(changes, self.waiting(), [*self.plan.rejected, *stale], run, pending, panel.calls, panel.cost_usd)

    def _refused(self) -> list[Question]:
        refused = {
            (change.op.value, key) for change in self.plan.rejected if change.op is not Op.MERGE for key in change.ids
        }
        return [
            question
            for question, _ in self._answered
            if question.key in self._again or (question.step.value, question.memories[0].id) in refused
        ]

    def remember_judgements(self, stale: Sequence[Change] = (), *, applied: bool) -> None:
        """Write the marks. Until the plan is `applied`, only what was found distinct is settled."""
        if not self._answered:
            return
        if applied:
            marks = self._marks_once_applied(stale)
        else:
            marks = {q.key for q, verdict in self._answered if q.step is Step.MERGE and not verdict.findings}
        with self._work.after_commit("what was judged could not be noted"):
            self._marks.add(marks)
            self._panel.forget(question.key for question, _ in self._answered if applied or question.key in marks)

    def _marks_once_applied(self, stale: Sequence[Change]) -> set[str]:
        refused = self._refused()
        changed = {key for change in self.plan.changes if change.op is not Op.RECLASSIFY for key in change.ids}
        changed.update(key for change in self.plan.proposals if len(change.before) > 1 for key in change.ids)
        marks = {
            question.key
            for question, _ in self._answered
            if question.step is not Step.ENCODE and changed.isdisjoint(memory.id for memory in question.memories)
        } - {question.key for question in refused}
        marks.update(filter(None, map(self._marks.refusal, refused)))
        marks.update(Marks.made(change) for change in self.plan.changes if change.op in (Op.MERGE, Op.SUPERSEDE))
        open_ids = {m.id for q in [*self._panel.pending, *refused] if q.step is Step.MERGE for m in q.memories}
        open_ids.update(key for change in stale for key in change.ids)
        for change in self.plan.changes:
            if change.result and not open_ids.isdisjoint(change.ids):
                open_ids.add(change.result)
        return marks | {memory.fingerprint for memory in self.active.values() if memory.id not in open_ids}
