"""The promote step: an episode that keeps being recalled becomes knowledge."""

from dataclasses import dataclass, replace

from exomemory.changes import Change, Op
from exomemory.config import Config
from exomemory.judge.protocol import Question, Verdict
from exomemory.memory import JudgedBy, Kind, Memory, Origin, new_id
from exomemory.pipeline.step import Snapshot
from exomemory.pipeline.steps.encode import checked_line
from exomemory.pipeline.steps.rewrite import Rewrite
from exomemory.pipeline.successor import derived
from exomemory.reasons import because
from exomemory.text.normalise import title_of


@dataclass(frozen=True)
class Lesson:
    id: str
    text: str
    title: str = ""


def is_earned(memory: Memory, config: Config) -> bool:
    return memory.kind is Kind.EPISODE and memory.refs >= config.promote_refs and memory.origin is not Origin.ACCOUNT


class Promote(Rewrite[Lesson]):
    name, reply, verdict = "promote", {"memories": Lesson}, Lesson

    def is_due(self, memory: Memory, snapshot: Snapshot) -> bool:
        return is_earned(memory, snapshot.config)

    def fallback(self, question: Question) -> Lesson:
        (episode,) = question.memories
        return Lesson(episode.id, episode.text)

    def change(self, episode: Memory, verdict: Verdict[Lesson], snapshot: Snapshot) -> Change:
        lesson = replace(
            episode,
            id=new_id(Op.PROMOTE, episode.id, taken=snapshot.taken),
            kind=Kind.KNOWLEDGE,
            text=verdict.value.text,
            fixed=tuple(sorted({*episode.fixed, "kind"})),
        )
        if verdict.judged_by is not JudgedBy.RULES:
            title = checked_line(verdict.value.title, episode) or title_of(lesson.text)
            fixed = tuple(name for name in lesson.fixed if name != "title")
            lesson = replace(lesson, title=title, summary="", fixed=fixed, judged_by=verdict.judged_by)
        reason = because("often_recalled", count=episode.refs)
        return Change.succeed(Op.PROMOTE, [episode], derived(lesson, [episode]), reason, verdict.judged_by)


STEP = Promote()
