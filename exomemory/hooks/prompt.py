"""UserPromptSubmit: the few memories that clearly bear on a prompt."""

from exomemory.hooks import faults
from exomemory.hooks.visit import Visit
from exomemory.recall import briefing
from exomemory.recall.prompt import relevant

_MOST = 3
_ENTRY_CHARS = 1500
_ROOM = 9000  # UTF-16 units, under Claude Code's 10,000
# The plugin's own skills go to the store themselves.
_SKILLS = ("/exomemory:", "/remember", "/recall", "/memory-setup", "/memory-maintenance")


def context(visit: Visit) -> str:
    if visit.event and not isinstance(visit.event.get("prompt"), str):
        faults.record(visit.hook, "the event has no prompt")
    prompt = visit.field("prompt").strip()
    if not (prompt and visit.config.prompt_recall and visit.has_store) or prompt.startswith(_SKILLS):
        return ""
    shown, scope, today = visit.shown(), visit.scope, visit.now.date()
    found = visit.reader.read(lambda index: relevant(index, prompt, today=today, projects=scope, exclude=set(shown)))
    if visit.reader.stale:
        visit.in_background("index")
    entries = briefing.fit((briefing.entry(memory, _ENTRY_CHARS) for memory in found[:_MOST]), _ROOM)
    if not entries:
        return ""
    visit.note(shown + [entry.id for entry in entries])
    return f"From exomemory, the user's long-term memory, on this prompt's subject.\n{briefing.framed(entries)}"
