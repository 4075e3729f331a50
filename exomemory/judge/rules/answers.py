"""The judge that needs no model: deterministic, and always there."""

from collections.abc import Sequence

from exomemory.judge.questions import Labels, Question, Step, Verdict
from exomemory.judge.rules.classifier import classify
from exomemory.memory import JudgedBy, Memory

KEPT_SENTENCES = 3


def answers(questions: Sequence[Question]) -> list[Verdict]:
    """The verdicts on questions of one step, in order."""
    if len(questions) < 2 or questions[0].step is not Step.ENCODE:
        return list(map(answer, questions))
    from exomemory.judge.rules.bulk import classify_all

    guesses = classify_all([question.memories[0].content for question in questions])
    return [Verdict(JudgedBy.RULES, labels=Labels(*guess)) for guess in guesses]


def answer(question: Question) -> Verdict:
    memory = question.memories[0]
    if question.step is Step.ENCODE:
        return Verdict(JudgedBy.RULES, labels=Labels(*classify(memory.content)))
    if question.step is Step.PROMOTE:
        return Verdict(JudgedBy.RULES, text=memory.text, title=memory.title)
    if question.step is Step.SHORTEN:
        return Verdict(JudgedBy.RULES, text=_most_specific(memory))
    from exomemory.judge.rules.likeness import findings  # `remember` has no time for this import

    return Verdict(JudgedBy.RULES, findings=findings(question.memories))


def _most_specific(memory: Memory) -> str:
    from exomemory.text.compare.specifics import specificity
    from exomemory.text.sentences import sentences

    pieces = list(dict.fromkeys(sentences(memory.text)))
    best = sorted(pieces, key=specificity, reverse=True)[:KEPT_SENTENCES]
    kept = (piece for piece in pieces if piece in best)
    return "\n".join(piece if piece.startswith(("- ", "```", "~~~")) else f"- {piece}" for piece in kept)
