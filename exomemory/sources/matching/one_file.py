"""Compares the notes that one file now holds with the memories that came from it.

The file is the truth about its own notes, except where the user has since edited or forgotten a memory. Start at
`compare`, which has `_pair` find the memory that each note became, though either may have changed since.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy, Memory, Status, new_id
from exomemory.note import Contents, Note
from exomemory.pipeline.drafting import kept_from_fading
from exomemory.reasons import because
from exomemory.text.context import context_parts
from exomemory.text.normalise import repeat_key
from exomemory.text.secrets import holds_mask, mask
from exomemory.trigger import MOST_TRIGGERS

_CUT_NOTES = 20  # the most notes that one stray `<!--` is assumed to have swallowed

# Releases have differed in what they take for a comment, so lines are compared without anything that looks like one.
_COMMENT = re.compile(r"(?m)<!--(?s:(?!<!--).)*?-->|^%%(?>(?!%%)(?s:.))*+%%[ \t]*+$|(?<!\S)%%(?>(?!%%).)*+%%")
_COMMENT_MARK = re.compile("<!--|-->|%%")
_MARKS = re.compile(r"[\s#*+•・●◦▪‣–-]*+")
_MASK = re.compile(r"\[masked:[\w-]*+\]?")
_TRIES = 50  # equal lines keep their order, and trying each against all would be slow under thousands of headings


class Arrival(NamedTuple):
    """A note that needs a memory of its own, and the active memories whose place it takes."""

    note: Note
    draft: Memory
    replaces: tuple[Memory, ...] = ()

    def change(self, memory: Memory) -> Change:
        """`memory` is the draft, once it has its labels and a free id."""
        if not self.replaces:
            return Change(Op.ADD, because("imported"), memory.judged_by, (), (memory,))
        return _replacement(self.replaces, memory)


@dataclass
class Matching:
    """What reading files again means for the store. The caller decides what becomes of the memories that are `gone`."""

    arrivals: list[Arrival] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)  # memories that gain context, or return with their lines
    gone: list[Memory] = field(default_factory=list)  # their lines have left the file
    leftovers: list[Memory] = field(default_factory=list)  # still in the file, as a label, a comment or an index line
    repeats: list[tuple[Arrival, Memory]] = field(default_factory=list)  # notes that another memory already says
    erased: list[Arrival] = field(default_factory=list)  # notes that the user erased from the store
    earlier: dict[str, list[Memory]] = field(default_factory=dict)  # the memories that each file had

    @property
    def loses_nothing(self) -> bool:
        """Whether all that the memories say is still said afterwards."""
        replacements = ((each.draft, old) for each in self.arrivals for old in each.replaces)
        whole = all(_fills_masks(new, old) or _says_all_of(new, old) for new, old in replacements)
        return whole and not self.gone and all(change.op is Op.UPDATE for change in self.changes)

    def extend(self, other: "Matching") -> None:
        self.arrivals += other.arrivals
        self.changes += other.changes
        self.gone += other.gone
        self.leftovers += other.leftovers

    def keep(self, ids: Container[str]) -> None:
        """These memories have not left after all, since a note elsewhere accounts for each."""
        self.gone = [old for old in self.gone if old.id not in ids]
        self.leftovers = [old for old in self.leftovers if old.id not in ids]


def compare(notes: Sequence[Arrival], earlier: Sequence[Memory], contents: Contents) -> Matching:
    """`notes` are all that one file now holds, masked. `earlier` came from it: oldest first, archive included."""
    if not earlier:
        return Matching(list(notes))
    pairs = _pair([each[:2] for each in notes], earlier)
    by_id, paired = {memory.id: memory for memory in earlier}, {memory.id for memory in pairs.values()}
    result, standing = Matching(), dict[int, Memory]()
    for at, (note, draft, _) in enumerate(notes):
        old = pairs.get(at)
        if old and _was_edited(draft, old):
            continue
        if old is None or (old.active and not _says_the_same(draft, old)):
            result.arrivals.append(Arrival(note, draft, (old,) if old else ()))
        elif old.active or _left_with_its_line(old, by_id, paired):
            standing[at] = _refreshed(note, draft, old)
    # A memory that was made by merging or shortening notes has not left the file while those notes are still there.
    heirs = {_last_heir(old, by_id).id for at, old in pairs.items() if at not in standing}
    unpaired = [old for old in earlier if old.active and old.id not in paired and old.id not in heirs]
    if contents.is_one_note and (standing or result.arrivals):
        # A merged memory may hold another file's facts, so it is not replaced unasked.
        outdated = tuple(old for old in unpaired if not old.derived)
        unpaired = [old for old in unpaired if old.derived]
        if result.arrivals:
            result.arrivals[0] = result.arrivals[0]._replace(replaces=result.arrivals[0].replaces + outdated)
        elif outdated:
            change = _replacement(outdated, standing.pop(0))
            result.changes.append(replace(change, before=(*change.before, pairs[0])))
    result.changes += [_update(pairs[at], new) for at, new in standing.items() if new != pairs[at]]
    if unpaired:
        _sort_unpaired(unpaired, notes, contents, result)
    return result


def retirement(old: Memory) -> Change:
    reason = because("no_longer_in", file=old.source)
    return Change.update(Op.FORGET, old, reason, JudgedBy.RULES, status=Status.SUPERSEDED)


def is_retirement(change: Change) -> bool:
    """Whether `retirement` made it. What the user forgot has another status, and must not return with its line."""
    return change.op is Op.FORGET and change.after[0].status is Status.SUPERSEDED


def _says_all_of(draft: Memory, old: Memory) -> bool:
    return set(line_keys(old.text)) <= set(line_keys(draft.text)) and _keeps_context(draft, old)


def _says_the_same(draft: Memory, old: Memory) -> bool:
    return repeat_key(draft.text) == repeat_key(old.text) and _keeps_context(draft, old)


def _was_edited(draft: Memory, old: Memory) -> bool:
    """Whether the user gave `old` another text or title, while its note stayed as it was."""
    if draft.text != old.text and line_keys(mask(old.text).text) != line_keys(draft.text):
        return not _fills_masks(draft, old)
    same_note = old.id == draft.id and "title" in draft.fixed and not _keeps_context(draft, old)
    return same_note and not context_parts(draft.title) <= context_parts(old.title)


def _last_heir(memory: Memory, by_id: dict[str, Memory]) -> Memory:
    seen = {memory.id}
    while memory.replaced_by in by_id and memory.replaced_by not in seen:
        memory = by_id[memory.replaced_by]
        seen.add(memory.id)
    return memory


def _left_with_its_line(old: Memory, by_id: dict[str, Memory], paired: set[str]) -> bool:
    """Whether `old` was archived only because its file changed, so that it may return now that its line has."""
    heir = _last_heir(old, by_id)
    retired = heir.status is Status.SUPERSEDED and heir.replaced_by is None
    return retired if heir is old else (heir.active or retired) and not heir.derived and heir.id not in paired


def _refreshed(note: Note, draft: Memory, old: Memory) -> Memory:
    """`old`, active, with the context that the file now gives it. Its text, use and labels stay."""
    if old.followed and old.judged_text == old.text_digest and old.own_summary and "summary" not in old.fixed:
        # A judge has found that the text overtook the file's description, and has written another.
        draft = replace(draft, summary=old.summary, fixed=tuple(name for name in draft.fixed if name != "summary"))
    from_file = {"title", "summary"}
    titled = not from_file.isdisjoint((*draft.fixed, *old.fixed))
    described = "summary" in (*draft.fixed, *old.fixed) or old.own_summary in context_parts(draft.title)
    fixed = {*(name for name in old.fixed if name not in from_file), *draft.fixed}
    new = replace(
        old,
        status=Status.ACTIVE,
        replaced_by=None,
        title=draft.title if titled else old.title,
        summary=draft.own_summary if described else old.summary,
        kind=draft.kind if "kind" in fixed - set(old.fixed) else old.kind,
        importance=draft.importance if "importance" in fixed - set(old.fixed) else old.importance,
        fixed=old.fixed if fixed == set(old.fixed) else tuple(sorted(fixed)),
        expires=note.expires if draft.followed else note.expires or old.expires,
        keywords=tuple(dict.fromkeys((*old.keywords, *draft.keywords))),
        source=draft.source,
    )
    return kept_from_fading(note, _dated(note, draft, new))


def _dated(note: Note, draft: Memory, old: Memory) -> Memory:
    """A file's date can only make an unchanged note older. A later date means that another line was edited."""
    day = note.date or min(filter(None, (old.date, draft.date)), default=None)
    if day == old.date:
        return old
    # Expiry counts from the last use, so a new date must not move that. A followed memory never expires unused.
    never_used = draft.followed and not old.refs and old.last_ref == old.date
    return replace(old, date=day, last_ref=day if never_used else old.last_ref or old.date)


def _update(old: Memory, new: Memory) -> Change:
    op, reason = (Op.UPDATE, because("context_read_again")) if old.active else (Op.RESTORE, because("back_in_file"))
    return Change(op, reason, JudgedBy.RULES, (old,), (new,))


def _replacement(olds: Sequence[Memory], new: Memory) -> Change:
    """The new version keeps what the user set on the old, its use and, until it is judged itself, its labels."""
    everyone = (new, *olds)
    if "importance" not in new.fixed and (weighed := next((old for old in olds if "importance" in old.fixed), None)):
        new = replace(new, importance=weighed.importance, fixed=tuple(sorted((*new.fixed, "importance"))))
    if not (new.judged_text or new.cues) and (judged := next(filter(_was_judged, olds), None)):
        new = _with_labels_of(judged, new)
    if by_hand := [trigger for old in olds if "triggers" in old.fixed for trigger in old.triggers]:
        triggers = tuple(dict.fromkeys(by_hand))[:MOST_TRIGGERS]
        new = replace(new, triggers=triggers, fixed=tuple(sorted({*new.fixed, "triggers"})))
    heir = replace(
        new,
        muted=any(old.muted for old in olds),
        project=olds[0].project,
        pinned=any(memory.pinned for memory in everyone),
        refs=max(memory.refs for memory in everyone),
        last_ref=max((memory.last_ref for memory in everyone if memory.last_ref), default=None),
    )
    return Change.succeed(Op.SUPERSEDE, olds, heir, because("file_changed"), JudgedBy.RULES)


def _was_judged(memory: Memory) -> bool:
    return bool(memory.judged_text or memory.cues) or memory.judged_by in (JudgedBy.CLAUDE, JudgedBy.HOST)


def _with_labels_of(old: Memory, new: Memory) -> Memory:
    """`new`, which is then due to be judged. A judge's title and summary stay only if no line has changed or left."""
    holds = _says_all_of(new, old)
    return replace(
        new,
        kind=new.kind if "kind" in (*new.fixed, *old.fixed) else old.kind,
        importance=new.importance if "importance" in new.fixed else old.importance,
        title=old.title if holds and "title" not in (*new.fixed, *old.fixed) else new.title,
        summary=new.own_summary or (old.own_summary if holds and "summary" not in old.fixed else ""),
        tags=tuple(dict.fromkeys((*new.tags, *old.tags))),
        keywords=tuple(dict.fromkeys((*new.keywords, *old.keywords))),
        cues=old.cues,
        triggers=new.triggers or old.triggers,
        finished=old.finished,
        judged_by=old.judged_by,
        judged_text="" if old.text == new.text else old.text_digest,
    )


def _sort_unpaired(unpaired: list[Memory], notes: Sequence[Arrival], contents: Contents, result: Matching) -> None:
    """Each memory that no note accounts for has left the file, is now part of another note, or is no note any more."""
    in_notes = {line for each in notes for line in line_keys(each.draft.text)}
    in_file = in_notes.union(line_keys(mask(contents.text).text))
    holders = {line: at for at, each in enumerate(result.arrivals) for line in line_keys(each.draft.text)}
    marked = [at for at, each in enumerate(result.arrivals) if _has_comment_mark(each.draft.text)]
    for old in unpaired:
        lines = line_keys(mask(old.text).text)
        at = next((holders[line] for line in lines if line in holders), None)
        arrival = None if at is None else result.arrivals[at]
        if at is not None and arrival and in_file.issuperset(lines) and _regroups(arrival.draft, old, lines):
            result.arrivals[at] = arrival._replace(replaces=(*arrival.replaces, old))
        elif (at := _uncut_note(old, result.arrivals, marked)) is not None:
            result.arrivals[at] = result.arrivals[at]._replace(replaces=(*result.arrivals[at].replaces, old))
        elif in_file.issuperset(lines) and not (lines and in_notes.issuperset(lines)):
            result.leftovers.append(old)
        else:
            result.gone.append(old)


def _uncut_note(old: Memory, arrivals: Sequence[Arrival], marked: list[int]) -> int | None:
    """The position of the whole note, if `old` is what release 0.4.0 left of it after cutting at a comment mark."""
    for place, at in enumerate(marked):
        texts = [arrivals[each].draft.text for each in marked[place : place + _CUT_NOTES]]
        if _is_cut_from(old, texts) or _is_cut_from(old, [texts[0].rpartition("-->")[2]]):
            return at
    return None


def _regroups(draft: Memory, old: Memory, lines: tuple[str, ...]) -> bool:
    """Whether the lines of `old` now form part of a different note, which has all the context that they had."""
    return lines != line_keys(draft.text) and _keeps_context(draft, old)


def _pair(notes: Sequence[tuple[Note, Memory]], earlier: Sequence[Memory]) -> dict[int, Memory]:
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
        unmasked = (old for old in masked if old.id in free and _fills_masks(draft, old))
        if old := next(edited, None) or next(unmasked, None):
            pairs[at] = free.pop(old.id)
    return pairs


def _gained_context(note: Note, draft: Memory, old: Memory) -> bool:
    return _keeps_context(draft, old) and _same_day(note, draft, old, or_undated=True)


def _moved_under_another_heading(note: Note, draft: Memory, old: Memory) -> bool:
    return old.active and _same_day(note, draft, old)


def _same_day(note: Note, draft: Memory, old: Memory, *, or_undated: bool = False) -> bool:
    """`or_undated`: `old` may have been read before its file's name dated it, and so has the day of that import."""
    day = note.date
    return day in (None, old.date) or (or_undated and old.stated_context[0] != draft.stated_context[0])


def _keeps_context(draft: Memory, old: Memory) -> bool:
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


def _fills_masks(draft: Memory, old: Memory) -> bool:
    """Whether `old` is `draft` with values masked that are no longer taken for secrets."""
    if not holds_mask(old.text):
        return False
    first, *middle, last = _MASK.split(old.text)
    at = len(first) if draft.text.startswith(first) else -1
    for piece in middle:
        found = draft.text.find(piece, at) if at >= 0 else -1
        at = found + len(piece) if found >= 0 else -1
    return at >= 0 and draft.text.endswith(last, at) and _keeps_context(draft, old)


def without_comment_spans(text: str) -> str:
    return _COMMENT.sub("", text)


def _has_comment_mark(text: str) -> bool:
    return bool(_COMMENT_MARK.search(text))


def _is_cut_from(old: Memory, texts: Sequence[str]) -> bool:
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
    lines = without_comment_spans(text).split("\n")
    return tuple(filter(None, (repeat_key(_MARKS.sub("", line, count=1)) for line in lines)))
