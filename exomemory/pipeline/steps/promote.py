"""The promote step: an episode that keeps being recalled becomes knowledge."""

from collections.abc import Container, Iterable
from dataclasses import replace

from exomemory.changes import Change, Op, Plan
from exomemory.config import Config
from exomemory.judge.questions import Answer, Question, Step
from exomemory.memory import JudgedBy, Kind, Memory, new_id
from exomemory.pipeline.rewrite import file_rewrite
from exomemory.pipeline.steps.encode import checked_title
from exomemory.text.normalise import title_of


def questions(memories: Iterable[Memory], config: Config) -> list[Question]:
    return [Question(Step.PROMOTE, (m,)) for m in memories if m.kind is Kind.EPISODE and m.refs >= config.promote_refs]


def resolve(answers: Iterable[Answer], taken: Container[str]) -> Plan:
    plan = Plan()
    for question, verdict in answers:
        episode = question.memories[0]
        lesson = replace(
            episode,
            id=new_id(Op.PROMOTE, episode.id, taken=taken),
            kind=Kind.KNOWLEDGE,
            text=verdict.text,
            derived=True,
            fixed=tuple(sorted({*episode.fixed, "kind"})),
        )
        if verdict.judged_by is not JudgedBy.RULES:
            title = checked_title(verdict.title, episode) or title_of(verdict.text)
            fixed = tuple(name for name in lesson.fixed if name != "title")
            lesson = replace(lesson, title=title, fixed=fixed, judged_by=verdict.judged_by)
        reason = f"recalled {episode.refs} times, so the episode becomes knowledge"
        file_rewrite(plan, Change.succeed(Op.PROMOTE, [episode], lesson, reason, verdict.judged_by))
    return plan
