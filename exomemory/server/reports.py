"""Reports and pages of questions, as the compact text that a tool returns."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from exomemory.changes import Change, Op, Report
from exomemory.memory import Memory
from exomemory.operations.pages import Page
from exomemory.recall import rendering
from exomemory.server.call import is_visible
from exomemory.text.normalise import clip
from exomemory.text.sentences import sentences
from exomemory.workspace import Workspace

# In UTF-16 units. Three lists and a page together stay under what Claude Code accepts from a tool.
_LIST_ROOM = 2500
_REVIEW_ROOM = 14_000
_TEXT_CHARS, _REVIEW_CHARS = 200, 1500
_FINDINGS, _FINDING_CHARS = 10, 500
_DIFFERENCE_CHARS = 600
_SOURCES = 6  # shown of one change
_COUNTED_ONLY = (Op.INDEX, Op.RECLASSIFY)  # they retire no text; an index repair may also name another project's
ASK_FIRST = "This change is only a proposal so far. Show it to the user, and on their word pass its id to review."


def visible(work: Workspace, changes: Sequence[Change]) -> list[Change]:
    return [change for change in changes if all(is_visible(work, m) for m in (*change.before, *change.after))]


def report(
    work: Workspace, result: Report, *, preview: bool = False, in_full: bool = False, brief: bool = False
) -> Iterator[str]:
    """With `in_full`, proposals are shown at the length that deciding on them takes. `brief` is for between pages."""
    counts = ", ".join(f"{op} {count}" for op, count in Counter(change.op for change in result.changes).items())
    if preview:  # between pages, the counts would be those of the last page alone
        yield (
            "The preview is under way; it writes no file."
            if brief
            else f"Preview; nothing was changed. It would do: {counts or 'nothing'}."
        )
    elif result.run:
        yield f"Run {result.run} (undo reverses it): {counts or 'no memory changed'}."
    elif brief:
        yield "The run is under way, and its questions are still to be answered."
    else:
        yield (
            f"Some work is left: {result.pending} question(s) have no answer." if result.pending else "Nothing changed."
        )
    yield from _list(visible(work, result.rejected), "Not applied; these memories stay as they were:")
    if brief:
        return
    # The user agrees to changes in their files on this list alone, since review does not show those.
    room = _REVIEW_ROOM if in_full or (preview and result.path) else _LIST_ROOM
    changes = [change for change in visible(work, result.changes) if change.op not in _COUNTED_ONLY]
    yield from _list(changes, "Changes:", _LIST_ROOM if in_full else room, made=not preview)
    heading = "Proposals, which only the user may accept or reject" + (":" if result.path else " (the review tool):")
    yield from _list(visible(work, result.proposals), heading, room, _REVIEW_CHARS if in_full else _TEXT_CHARS)
    if result.findings:
        lines = [clip(rendering.safe(f"{each.code}: {each.message}"), _FINDING_CHARS) for each in result.findings]
        yield from ("Findings, to tell the user; no step changes these:", *lines[:_FINDINGS])
        if lines[_FINDINGS:]:
            yield f"And {len(lines) - _FINDINGS} more, which the same command in a terminal lists."
    if result.calls:
        yield f"{result.calls} call(s) to the Claude API, ${result.cost_usd:.4f}."


def _list(
    changes: Sequence[Change], heading: str, room: int = _LIST_ROOM, chars: int = _TEXT_CHARS, *, made: bool = False
) -> Iterator[str]:
    entries = rendering.fit((_change(change, chars, made=made) for change in changes), room)
    if changes:
        yield from (heading, rendering.OPEN, *(entry.text for entry in entries), rendering.CLOSE)
    if len(entries) < len(changes):
        yield f"And {len(changes) - len(entries)} more."


def described(change: Change, *, made: bool = False) -> str:
    """One change by itself."""
    return "\n".join([rendering.OPEN, _change(change, _TEXT_CHARS, made=made).text, rendering.CLOSE])


def _change(change: Change, chars: int, *, made: bool) -> rendering.Rendered:
    lines = [f"{change.op} {change.id} (judged by {change.judged_by}): {clip(rendering.safe(change.reason), 300)}"]
    lines += [f"  was {_note(change, memory, chars)}" for memory in change.before[:_SOURCES]]
    if change.before[_SOURCES:]:
        lines.append(f"  and {len(change.before) - _SOURCES} more")
    if change.outcome:
        lines.append(f"  {'now' if made else 'would be'} {_note(change, change.outcome, chars)}")
    if change.op is Op.UPDATE and len(change.before) == len(change.after) == 1:
        lines += _other_differences(change.before[0], change.after[0], chars)
    return rendering.Rendered(change.id, "\n".join(lines), whole=True)


def _note(change: Change, memory: Memory, chars: int) -> str:
    """A note in another tool's files is named by its file, since recall does not know its id."""
    if not change.path:
        return rendering.entry(memory, chars).text
    file = PurePath(memory.source or change.path).name
    return f"in {rendering.flat(rendering.safe(file))}: {clip(rendering.in_full(memory), chars)}"


def triggers_of(memory: Memory) -> str:
    return f"triggers: {rendering.flat(rendering.safe(' | '.join(map(str, memory.all_triggers)))) or 'none'}"


def _other_differences(old: Memory, new: Memory, chars: int) -> Iterator[str]:
    """What an update changes that neither a memory's label nor its first `chars` show."""
    if new.importance != old.importance:
        yield f"  importance {new.importance} (was {old.importance})"
    if new.project != old.project:
        yield f"  for {'this project only' if new.project else 'all projects'}"
    if new.muted != old.muted:
        yield "  muted: no longer volunteered, and recall still finds it" if new.muted else "  no longer muted"
    if new.all_triggers != old.all_triggers:
        yield f"  {triggers_of(new)}"
    if max(len(old.content), len(new.content)) > chars:
        before, after = sentences(old.text), sentences(new.text)
        for verb, own, others in (("removes", before, set(after)), ("adds", after, set(before))):
            if changed := " ".join(sentence for sentence in own if sentence not in others):
                yield f"  {verb}: {clip(rendering.flat(rendering.safe(changed)), _DIFFERENCE_CHARS)}"


def page(questions: Page) -> Iterator[str]:
    how = (
        "the instructions" if questions.instructions else f"the {questions.step} instructions and schema given earlier"
    )
    yield (
        f"You are the judge of this page ({questions.step}; {questions.remaining} more question(s) after it). "
        f'Follow {how}, then call submit_verdicts with ticket "{questions.ticket}" and your reply.'
    )
    if questions.instructions:
        schema = json.dumps(questions.schema, separators=(",", ":"))
        yield f"<exomemory-instructions>\n{questions.instructions}\n</exomemory-instructions>"
        yield f"<exomemory-reply-schema>\n{schema}\n</exomemory-reply-schema>"
    # As JSON's own escapes, so that the input stays valid and its texts exact.
    data = rendering.defused(questions.data.translate(_C1_ESCAPES), bracket="\\u003c")
    yield f"<exomemory-input>\n{data}\n</exomemory-input>"


_C1_ESCAPES = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}  # `printable` would write \x9b, which is not JSON
