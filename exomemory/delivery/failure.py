"""PostToolUseFailure: the memory that holds the cure for a failed command."""

from exomemory.delivery import faults
from exomemory.delivery.excerpts import excerpts
from exomemory.delivery.hook_context import HookContext

_TITLE = "From exomemory, the user's long-term memory, on this failure."


def context(hook: HookContext) -> str:
    if hook.event and not isinstance(hook.event.get("error"), str):
        faults.record(hook.name, "the event has no error")
    arguments, error = hook.event.get("tool_input"), hook.field("error").strip()
    command = arguments.get("command") if isinstance(arguments, dict) else None
    if not isinstance(command, str) or not error or hook.event.get("is_interrupt"):
        return ""
    if not (hook.config.failure_recall and hook.has_store):
        return ""
    from exomemory.recall.prompt import cures

    return excerpts(
        hook, _TITLE, lambda index: cures(index, command, error, today=hook.today, projects=hook.scope), as_cure=True
    )
