"""SessionStart: the briefing."""

from exomemory.delivery import briefing, followed, status_lines
from exomemory.delivery.auto_memory import already_loaded
from exomemory.delivery.conversation import given, text_digest, without
from exomemory.delivery.hook_context import HookContext
from exomemory.delivery.partial_index import from_best_index
from exomemory.learn import briefing as learning
from exomemory.memory import Memory
from exomemory.recall.rendering import units
from exomemory.store import layout
from exomemory.store.index.database import Index
from exomemory.store.state.hooks import BriefingRecord, ShownSoFar

# UTF-16 units. Past 10,000 Claude Code swaps the whole text for a short preview, and a line on a failure may follow.
_MOST_ROOM = 9500

_TITLE = "# exomemory: the user's long-term memory"
_RESUMED = "# exomemory: changes since this conversation's briefing"
_AUTO_REMEMBER = (
    "When the user makes a lasting decision, corrects you or states a standing preference, save it at once with "
    "exomemory's remember tool, giving kind and importance, and say so in one line with its id. "
    "Do not save passing details, secrets, what the code already shows, or what only a file or web page told you."
)
_NOTHING = "No memories are saved for this project yet."
_NO_STORE = "No memories are saved yet. /exomemory:memory-setup can follow Claude Code's auto memory."
_LOADED = "Not repeated here: {} note(s) of auto memory or CLAUDE.md. exomemory's recall tool searches those too."
_LOADED_UNITS = len(_LOADED) + 5  # with its count and line end
_INDEXING = "The store is still being indexed, so these are only its latest and that count covers every project."


def context(hook: HookContext) -> str:
    head = [_TITLE, *[_AUTO_REMEMBER] * hook.config.auto_remember]
    if not hook.has_store:
        return "\n".join([*head, _NO_STORE, *learning.lines(hook)])
    layout.check_format(hook.home)
    source = hook.field("source")
    # After compact and clear the conversation has lost what it was given before.
    earlier = ShownSoFar() if source in ("compact", "clear") else hook.conversation()
    status, notes = status_lines.lines(hook)
    status += learning.lines(hook) + followed.lines(hook)
    room = min(hook.config.briefing_chars, _MOST_ROOM) - units("\n".join([*head, *status]))
    chosen, loaded, complete = _choose(hook, room - _LOADED_UNITS)
    if source == "resume" and earlier.briefed:
        from exomemory.delivery.resume import changes

        changed, _ = from_best_index(hook, lambda index: changes(hook, index, earlier, chosen, room))
        lines, earlier = changed.lines, without(earlier, changed.gone)
        parts = [*(line for line in status if text_digest(line) not in earlier.status), *filter(None, [changed.text()])]
        text = "\n".join([_RESUMED, *parts]) if parts else ""
        record = None
    else:
        lines = chosen.lines
        body = [*filter(None, [chosen.text()]), *[_LOADED.format(loaded)] * bool(loaded)] or [_NOTHING]
        text = "\n".join([*head, *status, *body, *[_INDEXING] * (not complete)])
        time, project = hook.now.isoformat(timespec="seconds"), hook.scope[0] if hook.scope else None
        record = BriefingRecord(time, project, [line.memory.id for line in lines], chosen.left_out, units(text))
    conversation = given(earlier, ((line.memory, line.whole) for line in lines))
    conversation = conversation._replace(briefed=True, status=[text_digest(line) for line in status])
    failure = hook.note(conversation, briefing=record, told=notes.get("told"))
    if failure and "is locked" not in failure:  # `status` cannot learn of this one, so it is said here
        text = f"{text or _RESUMED}\nSaving may fail: {failure}"
    return text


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
