"""SubagentStart: the pinned memories and the preferences, since a subagent gets no briefing from SessionStart."""

from exomemory.delivery import briefing
from exomemory.delivery.auto_memory import already_loaded
from exomemory.delivery.followed import outdated
from exomemory.delivery.hook_context import HookContext
from exomemory.delivery.partial_index import from_best_index
from exomemory.memory import Memory
from exomemory.recall.rendering import units

_TITLE = "From exomemory, the user's long-term memory: how they want things done."
_ROOM = 4000  # UTF-16 units: some 60 preferences at their shortest. Every subagent pays for it again
_OWN_AGENTS = "exomemory:"  # they judge memories, and must see only those that they are asked about
_WITHOUT_INSTRUCTIONS = ("Explore", "Plan")  # Claude Code gives the others CLAUDE.md and auto memory's index


def context(hook: HookContext) -> str:
    if not (hook.config.subagent_briefing and hook.has_store) or hook.field("agent_type").startswith(_OWN_AGENTS):
        return ""
    room = min(_ROOM, hook.config.briefing_chars) - units(_TITLE)
    is_outdated, is_loaded = outdated(hook), already_loaded(hook.folder)
    instructed = hook.field("agent_type") not in _WITHOUT_INSTRUCTIONS

    def omit(memory: Memory) -> bool:
        return is_outdated(memory) or (instructed and is_loaded(memory))

    chosen, _ = from_best_index(
        hook, lambda index: briefing.choose(index, hook.scope, hook.today, room, omit=omit, standing_only=True)
    )
    return f"{_TITLE}\n{chosen.text()}" if chosen.lines else ""
