"""Finds which memory each note of a file became, though either may have changed since."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice

from exomemory.memory import Memory, new_id
from exomemory.note import Note
from exomemory.text.context import context_parts
from exomemory.text.normalise import repeat_key
from exomemory.text.secrets import holds_mask, mask

# Releases have differed in what they take for a comment, so lines are compared without anything that looks like one.
_COMMENT = re.compile(r"(?m)<!--(?s:(?!<!--).)*?-->|^%%(?s:(?!%%).)*+%%[ \t]*+$|(?<!\S)%%(?:(?!%%).)*+%%")
_COMMENT_MARK = re.compile("<!--|-->|%%")
_MARKS = re.compile(r"[\s#*+•・●◦▪‣–-]*+")
_MASK = re.compile(r"\[masked:[\w-]*+\]?")
_TRIES = 50  # equal lines keep their order, and trying each against all would be slow under thousands of headings


def pair(notes: Sequence[tuple[Note, Memory]], earlier: Sequence[Memory]) -> dict[int, Memory]:
    """For each note and its draft, by position, the memory that it became. Equal notes take equal memories in turn."""
    pairs: dict[int, Memory] = {}
    free = {memory.id: memory for memory in sorted(earlier, key=lambda memory: not memory.active)}
    stored = {memory.id: line_keys(mask(memory.text).text) for memory in earlier}
    read = [line_keys(draft.text) for _, draft in notes]

    def waiting() -> Iterator[tuple[int, Note, Memory]]:
        return ((at, note, draft) for at, (note, draft) in enumerate(notes) if at not in pairs)

    def pair_by(
        key: Callable[[Memory], Hashable], fits: Callable[[Note, Memory, Memory], bool], tries: int | None = None
    ) -> None:
        alike: dict[Hashable, deque[Memory]] = defaultdict(deque)
        for memory in free.values():
            alike[stored[memory.id], key(memory)].append(memory)
        for at, note, draft in waiting():
            queue = alike.get((read[at], key(draft)), deque())
            if old := next((memory for memory in islice(queue, tries) if fits(note, draft, memory)), None):
                queue.remove(old)
                pairs[at] = free.pop(old.id)

    # The surest matches first, so that a looser one cannot take their memories.
    pair_by(lambda memory: (memory.stated_context, repeat_key(memory.text)), _same_day)
    pair_by(lambda memory: memory.stated_context, _same_day)
    pair_by(lambda _: None, _gained_context, _TRIES)
    pair_by(lambda _: None, _moved_under_another_heading)

    masked = [memory for memory in free.values() if holds_mask(memory.text)]
    projects = {memory.project for memory in free.values()}
    for at, note, draft in waiting() if free else ():
        edited = (free[key] for key in _first_ids(note, draft, projects) if key in free)
        unmasked = (old for old in masked if old.id in free and fills_masks(draft, old))
        if old := next(edited, None) or next(unmasked, None):
            pairs[at] = free.pop(old.id)
    return pairs


def _gained_context(note: Note, draft: Memory, old: Memory) -> bool:
    return only_gains(draft, old) and _same_day(note, draft, old, or_undated=True)


def _moved_under_another_heading(note: Note, draft: Memory, old: Memory) -> bool:
    return old.active and _same_day(note, draft, old)


def _same_day(note: Note, draft: Memory, old: Memory, *, or_undated: bool = False) -> bool:
    """`or_undated`: `old` may have been read before its file's name dated it, and so has the day of that import."""
    day = note.date
    return day in (None, old.date) or (or_undated and old.stated_context[0] != draft.stated_context[0])


def only_gains(draft: Memory, old: Memory) -> bool:
    """Whether `draft` has all the context that `old` has."""
    if "title" not in old.fixed or set(old.title.split(" > ")) <= set(draft.title.split(" > ")):
        return True
    parts, said = context_parts(draft.title), " ".join((draft.text, draft.summary, *draft.keywords, *draft.tags))
    return all(part in parts or part in said for part in context_parts(old.title))


def _first_ids(note: Note, draft: Memory, projects: set[str | None]) -> Iterator[str]:
    """The ids that the note may have been given, with as much of its context as was read then. An edit keeps the id."""
    labels = draft.title.split(" > ")
    titles = [" > ".join(labels[start:end]) for end in range(len(labels), 0, -1) for start in range(end)]
    for project in {draft.project, *projects}:
        for title in (*titles, False):
            yield from (new_id(project, title, draft.text, day) for day in {note.date, None})


def fills_masks(draft: Memory, old: Memory) -> bool:
    """Whether `old` is `draft` with values masked that are no longer taken for secrets."""
    if not holds_mask(old.text):
        return False
    first, *middle, last = _MASK.split(old.text)
    at = len(first) if draft.text.startswith(first) else -1
    for piece in middle:
        found = draft.text.find(piece, at) if at >= 0 else -1
        at = found + len(piece) if found >= 0 else -1
    return at >= 0 and draft.text.endswith(last, at) and only_gains(draft, old)


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text)


def has_comment_mark(text: str) -> bool:
    return bool(_COMMENT_MARK.search(text))


def is_cut_from(old: Memory, texts: Sequence[str]) -> bool:
    """Whether `old` is `texts` without some of what stands between comment marks, as release 0.4.0 read them."""
    first, *others = ("".join(piece.split()) for text in texts for piece in _COMMENT_MARK.split(text))
    whole = "".join(old.text.split())
    if not whole.startswith(first):
        return False
    at = len(first)
    for piece in others:
        at += len(piece) if whole.startswith(piece, at) else 0
    return at == len(whole)


def line_keys(text: str) -> tuple[str, ...]:
    """What each line says, whatever its indent, its mark and its comments."""
    lines = without_comments(text).split("\n")
    return tuple(filter(None, (repeat_key(_MARKS.sub("", line, count=1)) for line in lines)))
