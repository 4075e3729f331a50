"""UserPromptSubmit: the few memories that clearly bear on a prompt, and a reminder to save a plain statement."""

from exomemory.delivery import faults
from exomemory.delivery.excerpts import excerpts
from exomemory.delivery.hook_context import HookContext
from exomemory.learn.statements import plain_statements

_TITLE = "From exomemory, the user's long-term memory, on this prompt's subject."
_SAVE = "This prompt seems to state something lasting. If it does, save it with exomemory's remember tool."
_STATEMENT_CHARS = 2000  # a longer prompt is mostly a paste
# The plugin's own skills go to the store themselves.
_SKILLS = ("/exomemory:", "/remember", "/recall", "/memory-setup", "/memory-maintenance")
# Claude Code sends its own messages through this hook too.
_MACHINE_MADE = ("<task-notification", "<local-command-", "<bash-stdout", "<bash-stderr", "[Request interrupted")


def context(hook: HookContext) -> str:
    if hook.event and not isinstance(hook.event.get("prompt"), str):
        faults.record(hook.name, "the event has no prompt")
    prompt = hook.field("prompt").strip()
    if not prompt or prompt.startswith(_SKILLS + _MACHINE_MADE):
        return ""
    states = hook.config.auto_remember and plain_statements(prompt[:_STATEMENT_CHARS])
    return "\n".join(filter(None, [_memories(hook, prompt), _SAVE if states else ""]))


def _memories(hook: HookContext, prompt: str) -> str:
    if not (hook.config.prompt_recall and hook.has_store):
        return ""
    from exomemory.recall.prompt import relevant

    return excerpts(hook, _TITLE, lambda index: relevant(index, prompt, today=hook.today, projects=hook.scope))
