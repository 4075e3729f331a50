"""A prompt or a failed command: the memories that bear on it, each once a conversation.

The weaker the evidence, the less is said. A sure match gets its summary and a passage, a possible one a line.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from exomemory.delivery import continuing
from exomemory.delivery.conversation import Copies, given, is_current, text_digest
from exomemory.delivery.faults import brief
from exomemory.delivery.followed import outdated
from exomemory.delivery.hook_context import HookContext
from exomemory.delivery.moments import Answer
from exomemory.learn.statements import plain_statements
from exomemory.memory import Memory, Origin
from exomemory.recall import prompt as recall
from exomemory.recall import rendering
from exomemory.recall.prompt import Match
from exomemory.store.state.hooks import ShownSoFar
from exomemory.transcripts import words

_SAVE = "This prompt seems to state something lasting. If it does, save it with exomemory's remember tool."
_STATEMENT_CHARS = 2000  # a longer prompt is mostly a paste
_SHORTLIST = 8  # for a judge
_CONSIDERED = 4  # with no judge: further down, a match is seldom right
_PASSAGES = 3
_LINES = 2  # a line is given only while the prompt has fewer memories than this
_ROOM = 2000  # UTF-16 units, frame included
_TITLE_CHARS = 70  # of a note, in the line that the user sees


class Outcome(Enum):
    """What becomes of a memory that matched."""

    PASSAGE = auto()
    LINE = auto()
    WEAK = auto()
    FINISHED = auto()  # only a possible match, and a record of finished work needs a sure one
    OUTRANKED = auto()
    MUTED = auto()
    ENDED = auto()
    OUTDATED = auto()  # its file has changed, and has not been read again yet
    COPY = auto()  # a better match says the same


class Choice(NamedTuple):
    match: Match
    outcome: Outcome
    copies: Sequence[Memory]  # the matches that say the same, itself included

    @property
    def is_given(self) -> bool:
        return self.outcome in (Outcome.PASSAGE, Outcome.LINE)


def at_prompt(hook: HookContext) -> Answer:
    if hook.event and not isinstance(hook.event.get("prompt"), str):
        hook.fault("the event has no prompt")
    if not (typed := words.of_event(hook.event)):
        return Answer()
    answer = _give(hook, choose(hook, typed)) if hook.config.prompt_recall else Answer()
    if hook.config.prompt_recall and continuing.asks_to_continue(typed):
        last = continuing.last_conversation(hook)
        answer.text, answer.ids = "\n".join(filter(None, [last.text, answer.text])), (*last.ids, *answer.ids)
    states = hook.config.auto_remember and plain_statements(typed[:_STATEMENT_CHARS])
    answer.text = "\n".join(filter(None, [answer.text, _SAVE if states else ""]))
    answer.about = typed
    return answer


def at_failure(hook: HookContext) -> Answer:
    if hook.event and not isinstance(hook.event.get("error"), str):
        hook.fault("the event has no error")
    arguments, error = hook.event.get("tool_input"), hook.field("error").strip()
    command = arguments.get("command") if isinstance(arguments, dict) else None
    if not isinstance(command, str) or not error or hook.event.get("is_interrupt"):
        return Answer()
    if not (hook.config.failure_recall and hook.has_store):
        return Answer()
    from exomemory.recall.cures import cures

    found = hook.read(lambda index: cures(index, command, error, today=hook.today, projects=hook.scope))
    answer = _give(hook, _decide(hook, found), as_cure=True)
    answer.about = command
    return answer


def choose(hook: HookContext, typed: str, limit: int = _CONSIDERED) -> list[Choice]:
    """The best matches for what the user typed, and what a new conversation would get of each."""
    if not hook.has_store:
        return []
    found = hook.read(lambda index: recall.matches(index, typed, today=hook.today, projects=hook.scope, limit=limit))
    return _decide(hook, found)


def shortlist(hook: HookContext, typed: str) -> list[Match]:
    """The memories that a judge may pick from: the best however weak, less those that the conversation has in full."""
    conversation = hook.conversation()
    open_to_judge = (Outcome.PASSAGE, Outcome.LINE, Outcome.WEAK, Outcome.FINISHED, Outcome.OUTRANKED)
    return [
        choice.match
        for choice in choose(hook, typed, 2 * _SHORTLIST)
        if choice.outcome in open_to_judge
        and not any(each.id in conversation.shown and is_current(conversation, each) for each in choice.copies)
    ][:_SHORTLIST]


def _decide(hook: HookContext, matches: Sequence[Match]) -> list[Choice]:
    is_outdated, copies = outdated(hook), Copies()
    choices: list[Choice] = []
    notes = [match for match in matches if match.memory.origin is not Origin.ACCOUNT]  # those are for `continuing`
    for match, same in [(match, copies.add(match.memory)) for match in notes]:
        standing = [each.id for each in same if not (each.has_ended(hook.today) or is_outdated(each))]
        if any(each.muted for each in same):
            outcome = Outcome.MUTED
        elif match.memory.id not in standing:
            outcome = Outcome.ENDED if match.memory.has_ended(hook.today) else Outcome.OUTDATED
        elif match.memory.id != standing[0]:
            outcome = Outcome.COPY
        else:
            outcome = _by_evidence(match, choices)
        choices.append(Choice(match, outcome, same))
    return choices


def _by_evidence(match: Match, above: Sequence[Choice]) -> Outcome:
    if match.share < recall.POSSIBLE:
        return Outcome.WEAK
    if match.share < recall.SURE and match.memory.finished:
        return Outcome.FINISHED
    better = [choice.match.share for choice in above if choice.is_given]
    if len(above) >= _CONSIDERED or match.share < recall.RUNNER_UP * max(better, default=0):
        return Outcome.OUTRANKED
    if match.share >= recall.SURE and len(better) < _PASSAGES:
        return Outcome.PASSAGE
    return Outcome.LINE if len(better) < _LINES else Outcome.OUTRANKED


def _give(hook: HookContext, choices: Sequence[Choice], *, as_cure: bool = False) -> Answer:
    """Render the chosen memories that the conversation lacks, and note them as given.

    A sure match postpones an episode's expiry, even if the conversation has it already.
    """
    if not (chosen := [choice for choice in choices if choice.is_given]):
        return Answer()
    conversation = hook.conversation()
    matched = [each.match.memory for each in chosen if each.outcome is Outcome.PASSAGE and each.match.memory.fades]
    passages = {each.match.memory.id: each.match.passage if each.outcome is Outcome.PASSAGE else "" for each in chosen}
    new = [each for each in chosen if not _is_known(conversation, each, passages[each.match.memory.id], as_cure)]
    if not new:
        if matched:
            hook.note(None, matched=matched)
        return Answer()
    memories = [choice.match.memory for choice in new]
    entries = _render(memories, passages)
    digests = {each.id: passages[each.id] and text_digest(passages[each.id]) for each in memories}
    conversation = given(conversation, zip(memories, (entry.whole for entry in entries), strict=True))
    cures = [*conversation.cures, *(digests if as_cure else ())]
    hook.note(conversation._replace(passages={**conversation.passages, **digests}, cures=cures), matched=matched)
    lines = [entry.text for entry in entries]
    text = rendering.short_frame(lines) if any(digests.values()) else "\n".join([rendering.POSSIBLE_FRAMING, *lines])
    whole = [each for each, entry in zip(memories, entries, strict=True) if entry.whole and passages[each.id]]
    return Answer(text, tuple(digests), for_user=given_in_full(whole))


def given_in_full(memories: Sequence[Memory]) -> str:
    """The line that tells the user which memories Claude was given in full. Empty if there are none."""
    if not memories:
        return ""
    more = f" and {len(memories) - 1} more" * (len(memories) > 1)
    return f"exomemory gave Claude [{memories[0].id}] {brief(memories[0].title, _TITLE_CHARS)}{more}"


def _is_known(conversation: ShownSoFar, choice: Choice, passage: str, as_cure: bool) -> bool:
    """Whether the conversation has had enough of this memory, or of a copy of it.

    A long note is named once and quoted once. A failure may bring it once more, with another passage.
    """
    for memory in choice.copies:
        had = conversation.passages.get(memory.id)  # empty if it was only named
        enough = had == text_digest(passage) if as_cure else bool(had) if passage else had is not None
        if is_current(conversation, memory) and (enough or memory.id in (*conversation.shown, *conversation.cures)):
            return True
    return False


def _render(memories: Sequence[Memory], passages: dict[str, str]) -> list[rendering.Rendered]:
    """Each gets an equal share of what is left, from the last to the first, so the best match gets what is spare."""
    entries: list[rendering.Rendered] = []
    room = _ROOM - rendering.SHORT_FRAME_UNITS
    for waiting, memory in reversed(list(enumerate(memories, 1))):
        passage = passages[memory.id]
        entry = rendering.excerpt(memory, passage, room // waiting - 1) if passage else rendering.one_liner(memory)
        entries.insert(0, entry)
        room -= rendering.units(entry.text) + 1
    return entries
