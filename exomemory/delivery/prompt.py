"""A prompt or a failed command: the memories that bear on it, each once a conversation."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from exomemory.delivery.conversation import given, is_current, text_digest
from exomemory.delivery.followed import outdated
from exomemory.delivery.hook_context import HookContext
from exomemory.delivery.moments import Answer
from exomemory.learn.statements import plain_statements
from exomemory.recall import rendering
from exomemory.store.index.database import Index
from exomemory.store.state.hooks import ShownSoFar

_PROMPT_TITLE = "From exomemory, the user's long-term memory, on this prompt's subject."
_SAVE = "This prompt seems to state something lasting. If it does, save it with exomemory's remember tool."
_STATEMENT_CHARS = 2000  # a longer prompt is mostly a paste
# The plugin's own skills go to the store themselves.
_SKILLS = ("/exomemory:", "/remember", "/recall", "/memory-setup", "/memory-maintenance")
# Claude Code sends its own messages through this hook too.
_MACHINE_MADE = ("<task-notification", "<local-command-", "<bash-stdout", "<bash-stderr", "[Request interrupted")


def at_prompt(hook: HookContext) -> Answer:
    if hook.event and not isinstance(hook.event.get("prompt"), str):
        hook.fault("the event has no prompt")
    prompt = hook.field("prompt").strip()
    if not prompt or prompt.startswith(_SKILLS + _MACHINE_MADE):
        return Answer()
    states = hook.config.auto_remember and plain_statements(prompt[:_STATEMENT_CHARS])
    answer = _memories(hook, prompt)
    answer.text = "\n".join(filter(None, [answer.text, _SAVE if states else ""]))
    answer.about = prompt
    return answer


def shortlist(hook: HookContext, prompt: str) -> "list[Hit]":
    """The memories that a judge may pick from for this prompt, less those that the conversation has in full."""
    from exomemory.recall import prompt as recall

    hits = hook.reader.read(lambda index: recall.shortlist(index, prompt, today=hook.today, projects=hook.scope))
    conversation, is_outdated = hook.conversation(), outdated(hook)
    whole = {
        hit.memory.id for hit in hits if hit.memory.id in conversation.shown and is_current(conversation, hit.memory)
    }
    return [hit for hit in hits if not (hit.memory.id in whole or is_outdated(hit.memory))]


def _memories(hook: HookContext, prompt: str) -> Answer:
    if not (hook.config.prompt_recall and hook.has_store):
        return Answer()
    from exomemory.recall.prompt import relevant

    return excerpts(hook, _PROMPT_TITLE, lambda index: relevant(index, prompt, today=hook.today, projects=hook.scope))


_FAILURE_TITLE = "From exomemory, the user's long-term memory, on this failure."


def at_failure(hook: HookContext) -> Answer:
    if hook.event and not isinstance(hook.event.get("error"), str):
        hook.fault("the event has no error")
    arguments, error = hook.event.get("tool_input"), hook.field("error").strip()
    command = arguments.get("command") if isinstance(arguments, dict) else None
    if not isinstance(command, str) or not error or hook.event.get("is_interrupt"):
        return Answer()
    if not (hook.config.failure_recall and hook.has_store):
        return Answer()
    from exomemory.recall.prompt import cures

    return excerpts(
        hook,
        _FAILURE_TITLE,
        lambda index: cures(index, command, error, today=hook.today, projects=hook.scope),
        as_cure=True,
    )


if TYPE_CHECKING:
    from exomemory.recall.search import Hit

_MOST = 3
_ROOM = 2000  # UTF-16 units, frame included


def excerpts(hook: HookContext, title: str, find: "Callable[[Index], list[Hit]]", *, as_cure: bool = False) -> Answer:
    """The context for what `find` finds. A match postpones expiry even if the conversation has the memory already."""
    is_outdated = outdated(hook)
    hits = hook.reader.read(find)
    found = [hit for hit in hits if not (hit.memory.has_ended(hook.today) or is_outdated(hit.memory))][:_MOST]
    if hook.reader.stale:
        hook.in_background("index")
    if not found:
        return Answer()
    conversation, matched = hook.conversation(), [hit.memory for hit in found if hit.memory.fades]
    new = [hit for hit in found if not _is_known(conversation, hit, as_cure)]
    if not new:
        if matched:
            hook.note(None, matched=matched)
        return Answer()
    entries = _share_out(new, _ROOM - rendering.units(title) - rendering.FRAME_UNITS)
    conversation = given(conversation, ((hit.memory, entry.whole) for hit, entry in zip(new, entries, strict=True)))
    passages = {hit.memory.id: text_digest(hit.passage) for hit in new}
    cures = [*conversation.cures, *(passages if as_cure else ())]
    hook.note(conversation._replace(passages={**conversation.passages, **passages}, cures=cures), matched=matched)
    return Answer(f"{title}\n{rendering.framed(entries)}", tuple(passages))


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
