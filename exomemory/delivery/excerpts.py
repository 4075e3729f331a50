"""What the prompt and failure hooks share: matches become summaries and passages, each once a conversation."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from exomemory.delivery.conversation import given, is_current, text_digest
from exomemory.delivery.followed import outdated
from exomemory.delivery.hook_context import HookContext
from exomemory.recall import rendering
from exomemory.store.index.database import Index
from exomemory.store.state.hooks import ShownSoFar

if TYPE_CHECKING:
    from exomemory.recall.search import Hit

_MOST = 3
_ROOM = 2000  # UTF-16 units, frame included


def excerpts(hook: HookContext, title: str, find: "Callable[[Index], list[Hit]]", *, as_cure: bool = False) -> str:
    """The context for what `find` finds. A match postpones expiry even if the conversation has the memory already."""
    is_outdated = outdated(hook)
    hits = hook.reader.read(find)
    found = [hit for hit in hits if not (hit.memory.has_ended(hook.today) or is_outdated(hit.memory))][:_MOST]
    if hook.reader.stale:
        hook.in_background("index")
    if not found:
        return ""
    conversation, matched = hook.conversation(), [hit.memory for hit in found if hit.memory.fades]
    new = [hit for hit in found if not _is_known(conversation, hit, as_cure)]
    if not new:
        if matched:
            hook.note(None, matched=matched)
        return ""
    entries = _share_out(new, _ROOM - rendering.units(title) - rendering.FRAME_UNITS)
    conversation = given(conversation, ((hit.memory, entry.whole) for hit, entry in zip(new, entries, strict=True)))
    passages = {hit.memory.id: text_digest(hit.passage) for hit in new}
    cures = [*conversation.cures, *(passages if as_cure else ())]
    hook.note(conversation._replace(passages={**conversation.passages, **passages}, cures=cures), matched=matched)
    return f"{title}\n{rendering.framed(entries)}"


def _is_known(conversation: ShownSoFar, hit: "Hit", as_cure: bool) -> bool:
    """A long note comes once with a prompt. It may come once more with a failure, if the cure is another passage."""
    key = hit.memory.id
    if not is_current(conversation, hit.memory):
        return False
    if key in conversation.shown or key in conversation.cures:
        return True
    return conversation.passages.get(key) == text_digest(hit.passage) if as_cure else key in conversation.passages


def _share_out(hits: "list[Hit]", room: int) -> list[rendering.Rendered]:
    """Each gets an equal share of what is left, from the last to the first, so the best match gets what is spare."""
    entries: list[rendering.Rendered] = []
    for waiting in range(len(hits), 0, -1):
        hit = hits[waiting - 1]
        entries.insert(0, rendering.excerpt(hit.memory, hit.passage, room // waiting - 1))
        room -= rendering.units(entries[0].text) + 1
    return entries
