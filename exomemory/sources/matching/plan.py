"""Sorts the notes that were read: those that the store holds, those that change a memory, and those that are new."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path

from exomemory.changes import Change, Op
from exomemory.errors import Notice
from exomemory.memory import JudgedBy, Kind, Memory, Origin, Status, same_event
from exomemory.note import Contents
from exomemory.pipeline import drafting
from exomemory.reasons import because
from exomemory.sources.formats.paths import file_name, is_gone
from exomemory.sources.matching.one_file import Arrival, Matching, compare, line_keys, without_comment_spans
from exomemory.store.index.database import Index
from exomemory.store.index.indexer import repeat_digest
from exomemory.store.index.selection import from_files, source_files
from exomemory.store.state.judgements import ErasedTexts
from exomemory.text.normalise import repeat_key
from exomemory.text.secrets import holds_mask, mask
from exomemory.workspace import Workspace

_NOTES_OF_A_COPY = 3  # two files of one name may share fewer notes than this by chance
_REWORDED = 0.6  # of its characters in common, from which difflib calls a line a close match
_MOST_COMPARISONS = 2500  # beyond this a changed line is archived and added, which loses only its use and labels
_COMPARED_CHARS = 500


@dataclass(frozen=True)
class Input:
    """What was read. A file is known by the path that its notes give as their source."""

    notes: Sequence[Arrival]  # masked. One whose source is not among `files` is a record that stands alone
    files: Mapping[str, Contents]  # a deleted one is empty
    projects: Collection[str | None]  # whose memories these notes may be
    folder: Path | None = None  # the files under it that no longer exist count as deleted
    following: bool = False  # the files own their memories, so nobody is asked before one is retired
    takes_over: bool = False  # they also own what was imported from them, unless it has been merged since
    aliases: Mapping[str, str] = field(default_factory=dict)  # the file for each other path that is known to be one
    is_checkout_of: Callable[[str, str], bool] = lambda path, file: False  # whether `path` is `file`, in another clone

    def owns(self, memory: Memory) -> bool:
        if not self.following:
            return not memory.followed
        return memory.followed or (self.takes_over and not memory.derived)


def match(index: Index, work: Workspace, given: Input) -> Matching:
    """Each arrival of the result has an id that is free."""
    notes: dict[str | None, list[Arrival]] = defaultdict(list)
    for each in given.notes:
        notes[each.draft.source if each.draft.source in given.files else None].append(each)
    result = Matching(notes.pop(None, []))
    result.earlier = _earlier(index, given, notes) if given.files or given.folder else {}
    for file in dict.fromkeys([*given.files, *result.earlier]):
        result.extend(compare(notes[file], result.earlier.get(file, []), given.files.get(file, Contents(""))))
    order = {id(each.note): at for at, each in enumerate(given.notes)}
    result.arrivals.sort(key=lambda each: order[id(each.note)])
    _leave_out_erased(work, given, result)
    _leave_out_repeats(index, work, given, result)
    if given.following:
        _link_rewordings(given, result)
    return result


def _earlier(index: Index, given: Input, notes: dict[str | None, list[Arrival]]) -> dict[str, list[Memory]]:
    """The memories of each file, archive included. They may name another path, if it was moved or checked out again."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for file in sorted(given.files, key=len, reverse=True):
        if notes.get(file) or given.files[file].text:
            by_name[file_name(file)].append(file)
    files = {**given.aliases, **{file: file for file in given.files}}
    others = source_files(index) - files.keys()
    deleted = {path for path in others if given.folder and Path(path).is_relative_to(given.folder) and _is_gone(path)}
    read = [path for path, file in files.items() if file in given.files]
    wanted = [*read, *deleted, *(path for path in others if file_name(path) in by_name)]
    memories = [memory for memory in from_files(index, wanted) if memory.project in given.projects]
    by_path: dict[str, list[Memory]] = defaultdict(list)
    for memory in memories:
        by_path[memory.source or ""].append(memory)
    matched = {files[path] for path in by_path if path in files}
    for path in sorted(by_path.keys() - files.keys()):
        theirs = by_path[path]
        followed = any(memory.followed and memory.active for memory in theirs)
        for file in by_name[file_name(path)]:
            is_free = file not in matched or (followed and given.following)
            if given.is_checkout_of(path, file) or (is_free and _is_same_file(given, file, notes[file], theirs)):
                files[path] = file
                matched.add(file)
                if not (given.following or _is_gone(path)):  # importing a copy leaves the memories with the original
                    notes[file] = [each._replace(draft=replace(each.draft, source=path)) for each in notes[file]]
                break
        else:
            if path in deleted and not followed:  # a followed file that was never seen here is another machine's
                files[path] = path
    earlier: dict[str, list[Memory]] = defaultdict(list)
    for memory in memories:
        if memory.source in files:
            earlier[files[memory.source]].append(memory)
    return dict(earlier)


def _is_gone(path: str) -> bool:
    """A path with a mask in it never existed, so its absence says nothing."""
    return is_gone(path) and not holds_mask(path)


def _is_same_file(given: Input, file: str, notes: Sequence[Arrival], memories: Sequence[Memory]) -> bool:
    """Whether `memories` came from `file`, though they name another path.

    If nothing is at that path, the file may have changed a little. If something is, it must be a copy.
    """
    contents = given.files[file]
    if _is_gone(memories[0].source or ""):
        lines = set(line_keys(mask(contents.text).text))
        found = [lines.issuperset(line_keys(memory.text)) for memory in memories if memory.active]
        if sum(found) * 2 > len(found):
            return True
    elif any(memory.followed for memory in memories) or (len(memories) < _NOTES_OF_A_COPY and not given.following):
        return False
    trial = compare(notes, memories, contents)
    return trial.loses_nothing and not (given.following and len(trial.leftovers) == len(memories))


def _leave_out_erased(work: Workspace, given: Input, result: Matching) -> None:
    if not (erased := ErasedTexts(work.ledger)):
        return
    arrivals, result.arrivals = result.arrivals, []
    for each in arrivals:
        text, projects = each.draft.text, [*_projects(work, given, each)]
        if erased.holds(text, projects) or erased.holds(without_comment_spans(text), projects):
            result.erased.append(each)
            result.gone += each.replaces
        else:
            result.arrivals.append(each)


def _projects(work: Workspace, given: Input, arrival: Arrival) -> Collection[str | None]:
    return work.seen_with(arrival.draft) if arrival.note.scoped else given.projects


def _leave_out_repeats(index: Index, work: Workspace, given: Input, result: Matching) -> None:
    """Keep the arrivals that repeat neither a memory, archive included, nor an earlier note, and give them free ids.

    A note that has only moved from one file to another takes its memory along.
    """
    if not result.arrivals:
        return
    leaving = {old.id for old in (*result.gone, *result.leftovers) if given.owns(old)}
    known, taken, moved = _possible_repeats(index, given, result), index.ids(), set[str]()
    arrivals, result.arrivals = result.arrivals, []
    for arrival in arrivals:
        note, draft, replaces = arrival
        text, in_file = repeat_digest(draft.text), note.source in given.files
        alike, projects = known[text, draft.stated_context], _projects(work, given, arrival)
        twins = [old for old in alike if old.project in projects and (not note.date or same_event(draft, old))]
        if draft.origin is Origin.FOLLOWED:
            twins += [old for old in known.get((text, "shared", draft.summary), ()) if old.project in projects]
        twin = None if replaces else min(twins, key=lambda old: (not old.active, old.id in leaving), default=None)
        if twin and in_file and twin.id not in moved and (twin.id in leaving or (given.following and _retired(twin))):
            moved.add(twin.id)
            result.changes.append(_move(twin, draft))
            continue
        if masked := holds_mask(draft.content):  # the values may differ, so a memory stands for only one record
            twin = None if replaces or in_file else next((old for old in twins if old.source == draft.source), None)
        if twin:
            result.repeats.append((arrival, twin))
            if masked:
                alike.remove(twin)
            if note.pinned and not (note.exported or given.following or any(old.pinned for old in twins)):
                message = f"a pinned note repeats {twin.id}, which stays unpinned; `exomemory pin` pins it"
                work.notices.append(Notice("pin_not_imported", message))
            continue
        # Another tool's ids ("1", "2") say nothing. Ours say that the memory was here, even if it was edited since.
        if draft.id in taken and (note.exported or not (note.id or masked or in_file)):
            continue
        draft = drafting.with_free_id(draft, taken)
        taken.add(draft.id)
        if not note.exported and not masked:  # an export may rightly hold a memory beside its archived repeats
            alike.append(draft if note.kind or not note.date else replace(draft, kind=Kind.EPISODE))
        result.arrivals.append(Arrival(note, draft, replaces))
    result.keep(moved)


def _possible_repeats(index: Index, given: Input, result: Matching) -> dict[Hashable, list[Memory]]:
    """The memories that have an arrival's text, by text and context, as the changes so far leave them."""
    rows = index.rows_with("repeat", {repeat_digest(each.draft.text) for each in result.arrivals})
    memories = {row.memory.id: row.memory for row in rows}
    memories |= {new.id: new for change in result.changes for new in change.after}
    replaced = {old.id for each in result.arrivals for old in each.replaces}
    known: dict[Hashable, list[Memory]] = defaultdict(list)
    for memory in memories.values():
        is_old_version = memory.followed and memory.status is Status.SUPERSEDED and memory.replaced_by
        if memory.id not in replaced and not (given.following and is_old_version):
            known[text := repeat_digest(memory.text), memory.stated_context].append(memory)
            if memory.origin is Origin.REPOSITORY:  # `share` gave it another file, and so perhaps another title
                known[text, "shared", memory.summary].append(memory)
    return known


def _retired(memory: Memory) -> bool:
    """Whether it was archived only because it left a followed file."""
    return memory.followed and memory.status is Status.SUPERSEDED and memory.replaced_by is None


def _move(old: Memory, draft: Memory) -> Change:
    op, reason = Op.UPDATE if old.active else Op.RESTORE, because("now_in", file=draft.source)
    return Change.update(op, old, reason, JudgedBy.RULES, status=Status.ACTIVE, source=draft.source)


def _link_rewordings(given: Input, result: Matching) -> None:
    """A line that was reworded, or a file that was renamed and perhaps edited, takes the place of its memory."""
    leaving = {old.id: old for old in (*result.gone, *result.leftovers) if given.owns(old)}
    by_text = {repeat_key(old.text): old for old in leaving.values()}
    by_place: dict[Hashable, list[Memory]] = defaultdict(list)
    for old in leaving.values():
        by_place[_place(old)].append(old)
    emptied = result.earlier.keys() - {each.draft.source for each in given.notes}
    of_deleted_files = [old for file in sorted(emptied) for old in result.earlier[file] if old.id in leaving]
    budget, linked = _MOST_COMPARISONS, set[str]()
    for at, (_, draft, replaces) in enumerate(result.arrivals if leaving else ()):
        if replaces:
            continue
        best = by_text.get(repeat_key(draft.text))
        near = by_place[_place(draft)] + ([] if draft.source in result.earlier else of_deleted_files)
        if not best and (budget := budget - len(near)) >= 0:
            scores = ((_likeness(old, draft), old) for old in near if old.id not in linked)
            score, best = max(scores, key=lambda pair: pair[0], default=(0, None))
            best = best if score >= _REWORDED else None
        if best and best.id not in linked:
            linked.add(best.id)
            result.arrivals[at] = result.arrivals[at]._replace(replaces=(best,))
    result.keep(linked)


def _place(memory: Memory) -> Hashable:
    return file_name(memory.source or ""), memory.stated_context


def _likeness(old: Memory, new: Memory) -> float:
    """How alike their openings are or, if that is more, the share of their lines that they have in common."""
    before, after = set(old.text.split("\n")) - {""}, set(new.text.split("\n")) - {""}
    shared = 2 * len(before & after) / (len(before) + len(after))
    opening = SequenceMatcher(None, old.text[:_COMPARED_CHARS], new.text[:_COMPARED_CHARS])
    return max(shared, opening.ratio()) if opening.quick_ratio() >= _REWORDED else shared
