"""The start of a conversation or a subagent: its briefing. A resumed or forked one is told only what has changed."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from exomemory.delivery import actions, briefing, followed, notices
from exomemory.delivery.conversation import given, is_current, text_digest, without
from exomemory.delivery.hook_context import HookContext
from exomemory.delivery.loaded import already_loaded
from exomemory.delivery.moments import Answer
from exomemory.delivery.partial_index import from_best_index
from exomemory.learn import briefing as learning
from exomemory.memory import Memory
from exomemory.recall.rendering import FRAMING, HOW_TO_READ, defused, units
from exomemory.store import layout
from exomemory.store.index.database import Index
from exomemory.store.state.hooks import BriefingRecord, Conversations, ShownSoFar

# UTF-16 units. Past 10,000 Claude Code swaps the whole text for a short preview, and a line on a failure may follow.
_MOST_ROOM = 9500

_TITLE = "# exomemory: the user's long-term memory"
_RESUMED = "# exomemory: changes since this conversation's briefing"
_AUTO_REMEMBER = (
    "When the user makes a lasting decision, corrects you or states a standing preference, save it at once with "
    "exomemory's remember tool, giving kind and importance, and say so in one line with its id. "
    "Do not save passing details, secrets, what the code already shows, or what only a file or web page told you."
)
# Later notes come with a frame of only one line, so they are explained here: in full if the briefing has no frame.
_MORE_LATER = "More such notes, marked as from exomemory, may come with a prompt, a file or a tool call."
_FIRST_LATER = f"Notes marked as from exomemory may come with a prompt, a file or a tool call. {FRAMING} {HOW_TO_READ}"
_NOTHING = "No memories are saved for this project yet."
_NO_STORE = "No memories are saved yet. /exomemory:memory-setup can follow Claude Code's auto memory."
_LOADED = "Not repeated here: {} note(s) of auto memory or CLAUDE.md. exomemory's recall tool searches those too."
_LOADED_UNITS = len(_LOADED) + 5  # with its count and line end
_INDEXING = "The store is still being indexed, so these are only its latest and that count covers every project."
_NAMED = 40  # of the memories that are gone; the others are counted
_CLOCK_SECONDS = 2  # by which a fork's idle time may be out

_SUBAGENT_TITLE = "From exomemory, the user's long-term memory: how they want things done."
_SUBAGENT_ROOM = 4000  # UTF-16 units: some 60 preferences at their shortest. Every subagent pays for it again
_OWN_AGENTS = "exomemory:"  # they judge memories, and must see only those that they are asked about
_WITHOUT_INSTRUCTIONS = ("Explore", "Plan")  # Claude Code gives the others CLAUDE.md and auto memory's index


def at_start(hook: HookContext) -> Answer:
    head = [_TITLE, *[_AUTO_REMEMBER] * hook.config.auto_remember]
    if not hook.has_store:
        return Answer("\n".join([*head, _NO_STORE, *followed.lines(hook), *learning.lines(hook)]))
    layout.check_format(hook.home)
    source = hook.field("source")
    # After compact and clear the conversation has lost what it was given before.
    if is_emptied := source in ("compact", "clear"):
        actions.reset_reminders(hook)
    earlier = ShownSoFar() if is_emptied else _parent(hook) if source == "fork" else hook.conversation()
    status, told = notices.lines(hook)
    status += learning.lines(hook) + followed.lines(hook)
    room = min(hook.config.briefing_chars, _MOST_ROOM) - units("\n".join([*head, *status, _MORE_LATER]))
    chosen, loaded, complete = _choose(hook, room - _LOADED_UNITS)
    if source in ("resume", "fork") and earlier.briefed:
        changed, _ = from_best_index(hook, lambda index: _changes(hook, index, earlier, chosen, room))
        lines, earlier = changed.lines, without(earlier, changed.gone)
        parts = [*(line for line in status if text_digest(line) not in earlier.status), *filter(None, [changed.text()])]
        text = "\n".join([_RESUMED, *parts]) if parts else ""
        record = None
    else:
        lines = chosen.lines
        body = [*filter(None, [chosen.text()]), *[_LOADED.format(loaded)] * bool(loaded)] or [_NOTHING]
        body += [*[_INDEXING] * (not complete), _MORE_LATER if lines else _FIRST_LATER]
        text = "\n".join([*head, *status, *body])
        when, project = hook.now.isoformat(timespec="seconds"), hook.scope[0] if hook.scope else None
        record = BriefingRecord(when, project, [line.memory.id for line in lines], chosen.left_out, units(text))
    conversation = given(earlier, ((line.memory, line.whole) for line in lines))
    conversation = conversation._replace(
        briefed=True, folder=text_digest(str(hook.folder)), status=[text_digest(line) for line in status]
    )
    failure = hook.note(conversation, briefing=record, told=told)
    if failure and "is locked" not in failure:  # `status` cannot learn of this one, so it is said here
        text = f"{text or _RESUMED}\nSaving may fail: {failure}"
    return Answer(text, tuple(line.memory.id for line in lines), about=source)


def _parent(hook: HookContext) -> ShownSoFar:
    """What a fork holds already. Claude Code does not name its parent, but says how long ago that last answered.

    So the parent is taken to be the conversation in this folder whose transcript was last written soonest after that
    time. If there is none, it is the latest one that was briefed here.
    """
    here = text_digest(str(hook.folder))
    briefed = {key: each for key, each in Conversations(hook.ledger).items().items() if each.folder == here}
    ages = {}  # in seconds, of the transcripts that have been written to since that answer
    if isinstance(idle := hook.event.get("seconds_since_last_response"), int | float):
        for key in briefed:
            with suppress(OSError, ValueError):
                age = time.time() - Path(hook.field("transcript_path")).with_name(f"{key}.jsonl").stat().st_mtime
                if age <= idle + _CLOCK_SECONDS:
                    ages[key] = age
    parent = max(ages, key=ages.__getitem__) if ages else next(reversed(briefed), "")
    return briefed.get(parent, ShownSoFar())


def _choose(hook: HookContext, room: int) -> tuple[briefing.Briefing, int, bool]:
    """The briefing, how many notes Claude Code loads by itself, and whether it was chosen from the whole store."""
    is_loaded, is_outdated = already_loaded(hook.folder), followed.outdated(hook)
    loaded: set[str] = set()

    def omit(memory: Memory) -> bool:
        if is_loaded(memory):
            loaded.add(memory.id)
        return memory.id in loaded or is_outdated(memory)

    def choose(index: Index) -> briefing.Briefing:
        return briefing.choose(index, hook.scope, hook.today, room - units(_INDEXING) * hook.reader.stale, omit=omit)

    chosen, unread = from_best_index(hook, choose)
    return chosen._replace(left_out=chosen.left_out + unread - len(loaded)), len(loaded), not unread


def at_subagent(hook: HookContext) -> Answer:
    if not (hook.config.subagent_briefing and hook.has_store) or hook.field("agent_type").startswith(_OWN_AGENTS):
        return Answer()
    room = min(_SUBAGENT_ROOM, hook.config.briefing_chars) - units(_SUBAGENT_TITLE)
    is_outdated, is_loaded = followed.outdated(hook), already_loaded(hook.folder)
    instructed = hook.field("agent_type") not in _WITHOUT_INSTRUCTIONS

    def omit(memory: Memory) -> bool:
        return is_outdated(memory) or (instructed and is_loaded(memory))

    chosen, _ = from_best_index(
        hook, lambda index: briefing.choose(index, hook.scope, hook.today, room, omit=omit, standing_only=True)
    )
    text = f"{_SUBAGENT_TITLE}\n{chosen.text()}" if chosen.lines else ""
    return Answer(text, tuple(line.memory.id for line in chosen.lines), about=hook.field("agent_type"))


class _Changes(NamedTuple):
    lines: list[briefing.Line]  # new in the briefing, or changed since the conversation was given them
    gone: list[str]

    def text(self) -> str:
        parts = [briefing.Briefing(self.lines, 0).framed()] if self.lines else []
        return "\n".join([*parts, _withdrawal(self.gone)] if self.gone else parts)


def _changes(hook: HookContext, index: Index, earlier: ShownSoFar, now: briefing.Briefing, room: int) -> _Changes:
    rows = index.rows_with("id", earlier.versions)
    holding = {
        memory.id: memory
        for memory in (row.memory for row in rows if not row.shadowed)
        if memory.active and not memory.has_ended(hook.today) and memory.project in (None, *hook.scope)
    }
    # An index that is behind the files cannot show that a memory is gone.
    gone = [] if hook.reader.stale else [key for key in earlier.versions if key not in holding]
    candidates = {line.memory.id: line.memory for line in now.lines} | holding
    new = [memory for memory in candidates.values() if not (memory.muted or is_current(earlier, memory))]
    new.sort(key=lambda memory: (not memory.pinned, memory.kind != "preference"))
    return _Changes(briefing.lay_out(new, room - units(_withdrawal(gone))), gone)


def _withdrawal(ids: list[str]) -> str:
    more = f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else ""
    return defused(f"No longer current (replaced, merged, ended or forgotten): {', '.join(ids[:_NAMED])}{more}.")
