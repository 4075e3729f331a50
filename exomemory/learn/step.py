"""How a conversation is put to a judge, and what follows from its answers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from exomemory.judge.protocol import Entries, Question, Shape, Verdict
from exomemory.judge.rules.classifier import classify
from exomemory.learn.lessons import Lessons
from exomemory.learn.passage import NAME, Lesson, Passage
from exomemory.learn.past import Past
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
    name, asks, reply = NAME, "passages", {"memories": Lesson}
    question, verdict = Passage, Reply

    def about(
        self, conversation: Conversation, projects: Sequence[str], snapshot: Snapshot, waiting: Collection[str] = ()
    ) -> list[Passage]:
        """The passages that no model has read. `waiting` has the subjects of the proposals that wait for the user."""
        past = Past(snapshot, projects)

        def unread(turn: Turn, *, is_report: bool = False) -> list[Passage]:
            passage = Passage(NAME, (), turn, tuple(projects), is_report)
            if any(map(snapshot.judgements.is_settled, passage.keys)):
                return []
            left = past.undecided(turn, waiting)
            if not any(map(str.isalnum, left.text)):
                return []
            return [passage if left == turn else replace(passage, turn=left)]

        found = [passage for turn in conversation.turns for passage in unread(turn)]
        if projects:  # elsewhere an episode would be global, and it is not worth asking the user about
            session, told = conversation.session, "\n\n".join(conversation.reports)
            found += unread(Turn(digest(session), session, conversation.date, told), is_report=True)
        return found

    def show(self, question: Passage) -> Any:
        turn, item = question.turn, {"id": question.ids[0]}
        if question.is_report:
            return item | {"work": turn.text}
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
        past = Past(snapshot, answers[0][0].projects)
        lessons = Lessons(snapshot, past)
        for (lesson, by), passages in shown.items():
            lessons.take(lesson, passages, by)
        learned = [new for change in lessons.plan.changes for new in change.after if new.origin is Origin.LEARNED]
        comparisons = _beside_neighbours(learned, past.stored, snapshot)
        compared = {memory.id for group in comparisons for memory in group.memories}
        # The merge step can change only what the snapshot has, and it starts with no memories.
        snapshot.active |= {memory.id: memory for memory in past.stored if memory.id in compared}
        unsettled = compared | {new.id for change in lessons.plan.changes for new in change.after}
        return Outcome(lessons.plan, comparisons, unsettled=unsettled, judgements=past.notes)


def _beside_neighbours(learned: Sequence[Memory], stored: Iterable[Memory], snapshot: Snapshot) -> list[Question]:
    """The merge step's questions about whether new memories repeat or replace others, or each other."""
    if not learned:
        return []
    old = [memory for memory in stored if memory.active and not memory.followed and not memory.fades]
    memories = [*old, *learned]
    found = groups(memories, snapshot.similar(memories), judged=lambda one, other: max(one, other) < len(old))
    return [Group(merge.STEP.name, members, excerpts) for members, excerpts in found]


STEP = Learn()
