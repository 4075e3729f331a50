"""How a conversation is put to a judge, and what follows from its answers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from exomemory.judge.protocol import Entries, Question, Shape, Verdict
from exomemory.judge.rules.classifier import classify
from exomemory.learn.known import Known
from exomemory.learn.lessons import Lesson, Lessons, Passage
from exomemory.learn.statements import plain_statements
from exomemory.memory import JudgedBy, Kind, Memory, Origin
from exomemory.pipeline.snapshot import Snapshot
from exomemory.pipeline.step import Outcome, Step
from exomemory.pipeline.steps import merge
from exomemory.pipeline.steps.merge.groups import groups
from exomemory.pipeline.steps.merge.step import Group
from exomemory.text.normalise import digest
from exomemory.transcripts.reader import Conversation, Turn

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
