"""UserPromptSubmit: the few memories that clearly bear on a prompt."""

from exomemory.hooks import faults
from exomemory.hooks.hook_context import HookContext
from exomemory.recall import briefing
from exomemory.recall.prompt import relevant

_MOST = 3
_ENTRY_CHARS = 1500
_ROOM = 9000  # UTF-16 units, under Claude Code's 10,000
# The plugin's own skills go to the store themselves.
_SKILLS = ("/exomemory:", "/remember", "/recall", "/memory-setup", "/memory-maintenance")


def context(hook: HookContext) -> str:
    if hook.event and not isinstance(hook.event.get("prompt"), str):
        faults.record(hook.name, "the event has no prompt")
    prompt = hook.field("prompt").strip()
    if not (prompt and hook.config.prompt_recall and hook.has_store) or prompt.startswith(_SKILLS):
        return ""
    shown, scope, today = hook.shown(), hook.scope, hook.now.date()
    found = hook.reader.read(lambda index: relevant(index, prompt, today=today, projects=scope, exclude=set(shown)))
    if hook.reader.stale:
        hook.in_background("index")
    entries = briefing.fit((briefing.entry(memory, _ENTRY_CHARS) for memory in found[:_MOST]), _ROOM)
    if not entries:
        return ""
    hook.note(shown + [entry.id for entry in entries])
    return f"From exomemory, the user's long-term memory, on this prompt's subject.\n{briefing.framed(entries)}"
