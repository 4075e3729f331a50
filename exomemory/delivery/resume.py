"""A resumed conversation still holds its briefing, so it is told only what has changed."""

from typing import NamedTuple

from exomemory.delivery import briefing
from exomemory.delivery.conversation import is_current
from exomemory.delivery.hook_context import HookContext
from exomemory.recall.rendering import defused, units
from exomemory.store.index.database import Index
from exomemory.store.state.hooks import ShownSoFar

_NAMED = 40  # of the memories that are gone; the others are counted


class Changes(NamedTuple):
    lines: list[briefing.Line]  # new in the briefing, or changed since the conversation was given them
    gone: list[str]

    def text(self) -> str:
        parts = [briefing.Briefing(self.lines, 0).framed()] if self.lines else []
        return "\n".join([*parts, _withdrawal(self.gone)] if self.gone else parts)


def changes(hook: HookContext, index: Index, earlier: ShownSoFar, now: briefing.Briefing, room: int) -> Changes:
    rows = index.rows_with("id", earlier.versions)
    holding = {
        memory.id: memory
        for memory in (row.memory for row in rows if not row.shadowed)
        if memory.active and not memory.has_ended(hook.today) and memory.project in (None, *hook.scope)
    }
    # An index that is behind the files cannot show that a memory is gone.
    gone = [] if hook.reader.stale else [key for key in earlier.versions if key not in holding]
    candidates = {line.memory.id: line.memory for line in now.lines} | holding
    new = [memory for memory in candidates.values() if not is_current(earlier, memory)]
    new.sort(key=lambda memory: (not memory.pinned, memory.kind != "preference"))
    return Changes(briefing.lay_out(new, room - units(_withdrawal(gone))), gone)


def _withdrawal(ids: list[str]) -> str:
    more = f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else ""
    return defused(f"No longer current (replaced, merged, ended or forgotten): {', '.join(ids[:_NAMED])}{more}.")
