"""The shorten step: an old, wordy episode becomes a few bullets."""

from collections.abc import Container, Iterable
from dataclasses import replace
from datetime import date

from exomemory.changes import Change, Op, Plan
from exomemory.config import Config
from exomemory.judge.questions import Answer, Question, Step
from exomemory.judge.rules.answers import KEPT_SENTENCES
from exomemory.memory import JudgedBy, Memory, new_id
from exomemory.pipeline.rewrite import file_rewrite
from exomemory.text.sentences import sentences

# In bytes of UTF-8, which puts the languages level: about 40 English words, or 80 Japanese characters.
_WORDY_BYTES = 240


def questions(memories: Iterable[Memory], today: date, config: Config) -> list[Question]:
    return [
        Question(Step.SHORTEN, (memory,))
        for memory in memories
        if memory.fades
        and not memory.derived
        and memory.refs < config.promote_refs
        and memory.date
        and (today - memory.date).days > config.shorten_days
        and len(memory.text.encode()) > _WORDY_BYTES
        and len(sentences(memory.text)) > KEPT_SENTENCES
    ]


def resolve(answers: Iterable[Answer], taken: Container[str]) -> Plan:
    plan = Plan()
    for question, verdict in answers:
        episode = question.memories[0]
        if len(verdict.text) >= len(episode.text):
            continue
        by = episode.judged_by if verdict.judged_by is JudgedBy.RULES else verdict.judged_by
        short = replace(episode, id=new_id(Op.SHORTEN, episode.id, taken=taken), text=verdict.text, derived=True)
        reason = f"wordy, and from {episode.date}: {len(episode.text)} characters become {len(verdict.text)}"
        file_rewrite(
            plan, Change.succeed(Op.SHORTEN, [episode], replace(short, judged_by=by), reason, verdict.judged_by)
        )
    return plan
