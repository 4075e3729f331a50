"""UserPromptSubmit: the few memories that clearly bear on a prompt."""

from exomemory.hooks import faults
from exomemory.hooks.excerpts import excerpts
from exomemory.hooks.hook_context import HookContext

_TITLE = "From exomemory, the user's long-term memory, on this prompt's subject."
# The plugin's own skills go to the store themselves.
_SKILLS = ("/exomemory:", "/remember", "/recall", "/memory-setup", "/memory-maintenance")
# Claude Code sends its own messages through this hook too.
_MACHINE_MADE = ("<task-notification", "<local-command-", "<bash-stdout", "<bash-stderr", "[Request interrupted")


def context(hook: HookContext) -> str:
    if hook.event and not isinstance(hook.event.get("prompt"), str):
        faults.record(hook.name, "the event has no prompt")
    prompt = hook.field("prompt").strip()
    if not (prompt and hook.config.prompt_recall and hook.has_store) or prompt.startswith(_SKILLS + _MACHINE_MADE):
        return ""
    from exomemory.recall.prompt import relevant

    return excerpts(hook, _TITLE, lambda index: relevant(index, prompt, today=hook.today, projects=hook.scope))
