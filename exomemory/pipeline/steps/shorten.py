"""The shorten step: an old, wordy episode becomes a few bullets."""

from dataclasses import dataclass, replace

from exomemory.changes import Change, Op
from exomemory.judge.protocol import Question, Verdict
from exomemory.memory import JudgedBy, Memory, new_id
from exomemory.pipeline.step import Snapshot
from exomemory.pipeline.steps.expire import may_fade
from exomemory.pipeline.steps.rewrite import Rewrite
from exomemory.pipeline.successor import derived
from exomemory.reasons import because
from exomemory.text.compare.specifics import specificity
from exomemory.text.sentences import sentences

KEPT_SENTENCES = 3
# In bytes of UTF-8, which puts the languages level: about 40 English words, or 80 Japanese characters.
_WORDY_BYTES = 240


@dataclass(frozen=True)
class Shortened:
    id: str
    text: str


class Shorten(Rewrite[Shortened]):
    name, reply, verdict = "shorten", {"memories": Shortened}, Shortened

    def is_due(self, memory: Memory, snapshot: Snapshot) -> bool:
        return (
            may_fade(memory, snapshot.config)
            and not memory.derived
            and memory.date is not None
            and (snapshot.today - memory.date).days > snapshot.config.shorten_days
            and len(memory.text.encode()) > _WORDY_BYTES
            and len(sentences(memory.text)) > KEPT_SENTENCES
        )

    def fallback(self, question: Question) -> Shortened:
        """The most specific sentences, verbatim."""
        (episode,) = question.memories
        pieces = list(dict.fromkeys(sentences(episode.text)))
        best = sorted(pieces, key=specificity, reverse=True)[:KEPT_SENTENCES]
        kept = (piece for piece in pieces if piece in best)
        return Shortened(episode.id, "\n".join(p if p.startswith(("- ", "```", "~~~")) else f"- {p}" for p in kept))

    def change(self, episode: Memory, verdict: Verdict[Shortened], snapshot: Snapshot) -> Change | None:
        text = verdict.value.text
        if len(text) >= len(episode.text):
            return None
        by = episode.judged_by if verdict.judged_by is JudgedBy.RULES else verdict.judged_by
        short = replace(episode, id=new_id(Op.SHORTEN, episode.id, taken=snapshot.taken), text=text)
        reason = because("wordy", day=episode.date, before=len(episode.text), after=len(text))
        return Change.succeed(
            Op.SHORTEN, [episode], derived(replace(short, judged_by=by), [episode]), reason, verdict.judged_by
        )


STEP = Shorten()
