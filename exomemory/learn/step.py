"""What a judge is asked about a conversation, what it answers, and the changes that follow from its answers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from exomemory.changes import Change, Op, Plan
from exomemory.judge.protocol import Entries, Question, Shape, Verdict
from exomemory.judge.rules.classifier import classify
from exomemory.learn import grounding
from exomemory.learn.grounding import Quotation
from exomemory.learn.known import Known, source_of
from exomemory.learn.statements import plain_statements
from exomemory.memory import DEFAULT_IMPORTANCE, JudgedBy, Kind, Memory, Origin, new_id
from exomemory.pipeline.guard import checks
from exomemory.pipeline.guard.checks import Decision, Ruling
from exomemory.pipeline.guard.parsed_text import ParsedText, quoted
from exomemory.pipeline.step import Outcome, Snapshot, Step
from exomemory.pipeline.steps import merge
from exomemory.pipeline.steps.merge.groups import groups
from exomemory.pipeline.steps.merge.step import Group
from exomemory.reasons import because
from exomemory.text.compare.words import share
from exomemory.text.normalise import digest, one_line, title_of
from exomemory.transcripts.reader import Conversation, Turn

_MOST_IMPORTANCE = 8  # from 9, a memory cannot be replaced unasked, and only the user should make it so


@dataclass(frozen=True)
class Passage(Question):
    """One turn of the user's; or, with `is_report`, what Claude said of its work in a conversation.

    A report's `turn.lead` is what the user had asked for.
    """

    turn: Turn
    projects: tuple[str, ...]  # the project's id, then its earlier ones; none outside a repository
    is_report: bool = False
    earlier: str = ""  # of a report: the episode that the conversation has so far

    @cached_property
    def keys(self) -> list[str]:
        """Its key under each of the project's ids, so that a new remote does not have everything read again."""
        return [f"{self.step}-{digest(project, self.turn.id)}" for project in self.projects or [None]]

    @cached_property
    def key(self) -> str:
        return self.keys[0]

    @property
    def ids(self) -> list[str]:
        return [self.turn.id[:8]]

    @property
    def project(self) -> str | None:
        return self.projects[0] if self.projects else None


@dataclass(frozen=True, kw_only=True)
class Lesson:
    id: str = ""  # only a hint: the quotation decides which passage it comes from
    quote: str = ""  # before `text`, so that a model finds the words before it restates them
    text: str
    kind: Kind
    importance: int = DEFAULT_IMPORTANCE


class Lessons:
    """The plan that a judge's lessons add up to."""

    def __init__(self, snapshot: Snapshot, known: Known) -> None:
        self._known, self._taken = known, set(snapshot.taken)
        self._accounts: set[str] = set()
        self.plan = Plan()

    def take(self, lesson: Lesson, passages: Sequence[Passage], by: JudgedBy) -> None:
        """`passages` are those that the judge was shown when it gave `lesson`."""
        # Of two turns with the same words, the one that the judge named; failing that, the later.
        likeliest = sorted(passages, key=lambda passage: (lesson.id in passage.ids, passage.turn.date), reverse=True)
        found = ((each, grounding.find(lesson.quote, each.turn.text)) for each in likeliest)
        quoting = [
            (each, words) for each, words in found if words and (lesson.kind is Kind.EPISODE or not each.is_report)
        ]
        if lesson.kind is Kind.EPISODE:
            named = [each for each in passages if lesson.id in each.ids] + [each for each, _ in quoting]
            self._account(lesson, named[0] if named else _retold(lesson, passages), passages, by)
        elif quoting:
            self._lasting(lesson, *quoting[0], passages, by)
        else:
            reason = because("never_said", words=quoted(lesson.quote)) if lesson.quote else because("no_quotation")
            self._refuse(lesson, likeliest[0], by, reason)

    def _lasting(
        self, lesson: Lesson, passage: Passage, quotation: Quotation, passages: Sequence[Passage], by: JudgedBy
    ) -> None:
        turn, known = passage.turn, self._known
        # With the id that the rules' proposal of the same sentence has, a model's memory takes that proposal's place.
        proposed = next(filter(known.was_proposed, quotation.sentences), None)
        new = self._memory(lesson, passage, by, proposed or quotation.said, quotation.words)
        if known.covers(new, quotation.said, turn) or (proposed and by is JudgedBy.RULES):
            return
        change = Change(Op.ADD, because("said_on", day=turn.date, words=one_line(quotation.words)), by, (), (new,))
        if by is JudgedBy.RULES:
            everywhere = because("would_be_global") if new.project is None else ""
            ruling = Ruling(Decision.PROPOSE, everywhere)
            known.note_proposed(new, change.subject)
        else:
            claudes = [each.turn.text if each.is_report else each.turn.lead for each in passages]
            ruling = grounding.check_lesson(new, quotation, turn, claudes)
            if ruling.outcome is not Decision.REFUSE:
                known.note(new, quotation.said)
        self._add(change, ruling)

    def _account(self, lesson: Lesson, named: Passage | None, passages: Sequence[Passage], by: JudgedBy) -> None:
        own = [each for each in passages if named and each.turn.session == named.turn.session]
        report = next((each for each in own if each.is_report), None)
        if not report or report.key in self._accounts:
            reason = because("no_work_to_account_for")
            self._refuse(lesson, named or passages[0], by, reason)
            return
        session = report.turn.session
        old, new = self._known.episode(session), self._memory(lesson, report, by, digest(session))
        if (old and old.text == new.text) or (not old and self._known.had_episode(session)):
            return  # there is no news, or the user has removed or edited it since the judge was asked
        told = [report.earlier, *(text for each in own for text in (each.turn.lead, each.turn.text))]
        ruling, reason = grounding.check_account(new, "\n".join(told)), because("account_of_work", day=new.date)
        if ruling.outcome is Decision.APPLY:
            self._accounts.add(report.key)
            self._known.note_episode(session, new)
        if old:
            title = old.title if "title" in old.fixed else new.title
            self._add(Change.update(Op.UPDATE, old, reason, by, text=new.text, title=title, date=new.date), ruling)
        else:
            self._add(Change(Op.ADD, reason, by, (), (new,)), ruling)

    def _refuse(self, lesson: Lesson, passage: Passage, by: JudgedBy, reason: str) -> None:
        self.plan.rejected.append(Change(Op.ADD, reason, by, (), (self._memory(lesson, passage, by, lesson.text),)))

    def _add(self, change: Change, ruling: Ruling) -> None:
        if ruling.outcome is not Decision.REFUSE:
            self._taken.add(change.after[0].id)
        checks.add_by_ruling(self.plan, change, ruling)

    def _memory(self, lesson: Lesson, passage: Passage, by: JudgedBy, seed: str, quote: str = "") -> Memory:
        turn = passage.turn
        new = Memory(
            id=new_id(passage.step, passage.project, seed, taken=self._taken),
            kind=lesson.kind,
            title=title_of(lesson.text),
            text=lesson.text,
            importance=min(max(lesson.importance, 1), _MOST_IMPORTANCE),
            date=turn.date,
            last_ref=turn.date,
            project=passage.project,
            judged_by=by,
            source=source_of(turn.session),
        )
        return replace(new, origin=Origin.ACCOUNT if new.fades else Origin.LEARNED, quote=quote)


def _retold(episode: Lesson, passages: Sequence[Passage]) -> Passage | None:
    """The report that an episode with neither an id nor a quotation has most of its words from."""
    if episode.id or episode.quote:
        return None
    words, reports = ParsedText(episode.text).words, (each for each in passages if each.is_report)
    return max(reports, key=lambda report: share(words, ParsedText(report.turn.text).words), default=None)


Reply = tuple[Lesson, ...]  # all the lessons of one request, since only their quotations tell whose they are
# Stands for the entries that name no passage to ask about again, so that the report shows them as refused.
_MALFORMED = Lesson(text="(an entry that does not fit the reply's schema)", kind=Kind.KNOWLEDGE)


class Learn(Step[Passage, Reply]):
    name, asks, reply = "learn", "passages", {"memories": Lesson}
    question, verdict = Passage, Reply

    def about(
        self, conversation: Conversation, projects: Sequence[str], known: Known, waiting: Collection[str] = ()
    ) -> list[Passage]:
        """The passages that no model has read. `waiting` has the subjects of the proposals that wait for the user."""

        def unread(turn: Turn, *, is_report: bool = False) -> Passage | None:
            if any(map(known.is_settled, Passage(self.name, (), turn, tuple(projects)).keys)):
                return None
            left = replace(turn, text=known.undecided(turn.text, waiting), lead=known.undecided(turn.lead, waiting))
            return (
                Passage(self.name, (), left, tuple(projects), is_report) if any(map(str.isalnum, left.text)) else None
            )

        found = list(filter(None, map(unread, conversation.turns)))
        session, told = conversation.session, "\n\n".join(conversation.reports)
        # More work makes a new question. Outside a repository an episode would be global, so there is none.
        work = Turn(digest(session, told), session, conversation.date, told, conversation.request)
        if projects and (report := unread(work, is_report=True)):
            if episode := known.episode(session):
                found.append(replace(report, earlier=episode.text))
            elif not known.had_episode(session):
                found.append(report)
        return found

    def show(self, question: Passage) -> Any:
        turn, item = question.turn, {"id": question.ids[0]}
        if question.is_report:
            before = {"earlier": question.earlier} if question.earlier else {"asked": turn.lead} if turn.lead else {}
            return item | before | {"work": turn.text}
        return item | ({"claude": turn.lead} if turn.lead else {}) | {"user": turn.text}

    def read(self, entries: Entries, shape: Shape, damaged: Sequence[str]) -> dict[str, Reply]:
        """Saying nothing of a passage means that nothing in it lasts, unless a malformed entry was meant for it."""
        lessons = tuple(entries["memories"])
        if damaged and not lessons:
            return {}
        if any(not any(name in entry for (name,) in shape.values()) for entry in damaged):
            lessons += (_MALFORMED,)
        return {key: lessons for key, (name,) in shape.items() if not any(name in entry for entry in damaged)}

    def fallback(self, question: Passage) -> Reply:
        """The user's plain statements, word for word."""
        found = []
        for sentence in () if question.is_report else plain_statements(question.turn.text):
            kind, importance = classify(sentence)
            kind = Kind.PREFERENCE if kind is Kind.EPISODE else kind
            found.append(Lesson(id=question.ids[0], quote=sentence, text=sentence, kind=kind, importance=importance))
        return tuple(found)

    def resolve(self, answers: Sequence[tuple[Passage, Verdict[Reply]]], snapshot: Snapshot) -> Outcome:
        shown: dict[tuple[Lesson, JudgedBy], list[Passage]] = {}
        for passage, verdict in answers:
            for lesson in verdict.value:
                shown.setdefault((lesson, verdict.judged_by), []).append(passage)
        if not shown:
            return Outcome()
        known = Known(snapshot, answers[0][0].projects)
        lessons = Lessons(snapshot, known)
        for (lesson, by), passages in shown.items():
            lessons.take(lesson, passages, by)
        learned = [new for change in lessons.plan.changes for new in change.after if new.origin is Origin.LEARNED]
        comparisons = _beside_neighbours(learned, known.stored, snapshot)
        compared = {memory.id for group in comparisons for memory in group.memories}
        # A run can change only what its snapshot has, and this one starts with no memories.
        touched = compared.union(*(change.ids for change in lessons.plan.changes))
        snapshot.active |= {memory.id: memory for memory in known.stored if memory.id in touched}
        unsettled = compared | {new.id for change in lessons.plan.changes for new in change.after}
        return Outcome(lessons.plan, comparisons, unsettled=unsettled, judgements=known.notes)


def _beside_neighbours(learned: Sequence[Memory], stored: Iterable[Memory], snapshot: Snapshot) -> list[Question]:
    """The merge step's questions about whether new memories repeat or replace others, or each other."""
    if not learned:
        return []
    old = [memory for memory in stored if memory.active and not memory.followed and not memory.fades]
    memories = [*old, *learned]
    found = groups(memories, snapshot.similar(memories), judged=lambda one, other: max(one, other) < len(old))
    return [Group(merge.STEP.name, members, excerpts) for members, excerpts in found]


STEP = Learn()
