"""Merges a commit of the remote into the store, through the journal, so that a kill leaves all of it or none."""

import os
import tomllib
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from exomemory import config
from exomemory.changes import Change, Op
from exomemory.errors import ExomemoryError, InputError, Notice
from exomemory.memory import JudgedBy, Memory
from exomemory.reasons import because
from exomemory.store import layout, switches
from exomemory.store.commit.concurrent_edit import with_keys
from exomemory.store.entries.draft import Rewrite, read_file
from exomemory.store.erase import TraceFinder, destroy, tell_where_text_remains
from exomemory.store.erasures import Mark, marks_in, new_file, read_files
from exomemory.store.store import Store
from exomemory.sync import erasures
from exomemory.sync.erasures import Erased
from exomemory.sync.fields import Conflict
from exomemory.sync.files import MergedFiles
from exomemory.sync.git import Blob, Repository, Tree
from exomemory.sync.memories import Decisions
from exomemory.sync.sequences import merge_in_order
from exomemory.sync.versions import StoreVersion

_STARTER_FILES = ("README", "LICENSE", ".git")  # what a hosting service offers to put in a new repository
_SETTINGS = "config.toml"
_REASON = because("changed_elsewhere")


class Pulled(NamedTuple):
    run: str | None
    changes: list[Change]
    erased: list[str]  # only their ids; any other removal is among `changes`
    conflicts: list[Conflict]


def pull(store: Store, git: Repository, commit: str, merge_head: str) -> Pulled:
    """Merge `commit` into the files, which are committed. The caller holds the lock, and then concludes the merge.

    git's file `merge_head` is written in the same step as the memories, so that nothing is ever merged twice.
    """
    head = git.commit_named("HEAD")
    ancestor = head and git.ask("merge-base", head, commit)
    trees = base_tree, our_tree, their_tree = git.tree(ancestor), git.tree(head), git.tree(commit)
    changed = [name for name in base_tree | their_tree if their_tree.get(name) != base_tree.get(name)]
    read = git.read(
        blob
        for tree in (base_tree, their_tree)
        for name, blob in tree.items()
        if blob.is_file and (layout.is_markdown(name) or name in changed)
    )
    _check(their_tree, read, related=bool(ancestor))
    found = {name: read_file(store.home / name) for name in layout.scan(store.home)}
    ours = StoreVersion({name: data or b"" for name, (data, _) in found.items()})
    # A file that git does not carry is this machine's alone, and no side has changed it.
    private = {name: data for name, data in ours.files.items() if not _holds_memories(name, our_tree)}
    base, theirs = (
        StoreVersion(private | {name: read[blob] for name, blob in tree.items() if _holds_memories(name, tree)})
        for tree in (base_tree, their_tree)
    )
    if in_the_way := [name for name in private if _holds_memories(name, their_tree)]:
        message = f"the remote has a {in_the_way[0]}, and so has this store, where git does not carry it; rename it"
        raise ExomemoryError("sync_failed", message)
    records = erasures.records(git, their_tree, our_tree, base_tree)
    announced = erasures.announced(git, head, commit, records | read_files(store.home), theirs.versions)
    erased_there = Erased([*marks_in(records), *announced])
    erased_here = Erased(marks_in(erasures.records(git, our_tree, their_tree, base_tree)))
    traces = erasures.HistoryTraces(store.home, erased_there)
    decisions = Decisions((base, ours, theirs), erased_there, erased_here, traces.memories)
    is_plain = ours.files == base.files and not (decisions.erased or decisions.conflicts)
    merged = theirs if is_plain else MergedFiles((base, ours, theirs), decisions, config.now().date()).merged()
    others = [name for name in changed if name not in records and not any(_holds_memories(name, t) for t in trees)]
    settings, clashes = _merge_other_files(store, git, others, trees, read, commit)
    # A step of its own, so that no record of this run holds their text. A cache may have it though no file does.
    if decisions.erased or (erased_there and ours.files):
        doomed = [version.memory for version in decisions.destroyed.values()]
        kept = {memory.text for memory in merged.memories.values()}
        wordings = decisions.erased + [memory for memory in traces.memories if memory.text not in kept]
        more = new_file((erased_there | erased_here).unrecorded(decisions.erased))
        destroy(store, doomed, TraceFinder(wordings, traces.ids, traces.lines), records | more)
        touched = {layout.CONTENTS, *(version.file for version in decisions.destroyed.values())}
        found |= {name: read_file(store.home / name) for name in touched}
    else:
        settings += [store.replacement(name, data) for name, data in records.items()]
    rewrites = [
        with_keys(Rewrite(name, merged.files.get(name), *found.get(name, (None, ""))))
        for name in sorted({*found, *merged.files})
        if merged.files.get(name) != found.get(name, (None,))[0]
    ]
    changes = list(_changes(ours, merged, decisions.destroyed, decisions.conflicts))
    beside = [*settings, store.replacement(merge_head, f"{commit}\n".encode())]
    run = store.record("sync", changes, rewrites, scaffold=beside)
    if not rewrites:
        store.write(beside)
    store.reader.finish_commit()  # git must not commit half of it
    erased = [key for key in decisions.destroyed if key not in merged.versions]
    if erased:
        tell_where_text_remains(store, [ours.memories[key] for key in erased])
    _tell_returned(store, [change.after[0] for change in changes if change.op is Op.ADD])
    return Pulled(run, changes, erased, decisions.conflicts + clashes)


def _tell_returned(store: Store, arrivals: Sequence[Memory]) -> None:
    """Someone saved it again on purpose, or a machine on release 0.4.0 had a copy. The two look the same from here."""
    marks = marks_in(read_files(store.home))
    if marks and (returned := [memory.id for memory in arrivals if Mark.of(memory) in marks]):
        cure = "if nobody saved them again on purpose, erase them once more"
        message = f"memories that were once erased have come from another machine: {', '.join(returned)}; {cure}"
        store.reader.notices.append(Notice("erased_returned", message))


def _holds_memories(name: str, tree: Tree) -> bool:
    return name in tree and tree[name].is_file and layout.is_scanned(name)


def _check(tree: Tree, read: dict[Blob, bytes], *, related: bool) -> None:
    is_store = any(name in tree for name in (layout.FORMAT_FILE, *layout.FILES.values()))
    if not (related or is_store) and (foreign := [name for name in tree if not name.startswith(_STARTER_FILES)]):
        message = f"the remote holds {foreign[0]} and is no store, so nothing was sent; give an empty, private one"
        raise InputError("not_a_store", message)
    if layout.FORMAT_FILE in tree:
        layout.check_format_number(layout.number_in(read.get(tree[layout.FORMAT_FILE])), "the remote")


def _changes(
    before: StoreVersion, after: StoreVersion, erased: Container[str], conflicts: list[Conflict]
) -> Iterator[Change]:
    reasons = {key: conflict.message for conflict in conflicts for key in conflict.ids}
    for key in before.memories | after.memories:
        old, new = None if key in erased else before.memories.get(key), after.memories.get(key)
        if old != new:
            op = Op.UPDATE if old and new else Op.ADD if new else Op.REMOVE
            yield Change(op, reasons.get(key, _REASON), JudgedBy.USER, (old,) if old else (), (new,) if new else ())


def _merge_other_files(
    store: Store, git: Repository, names: list[str], trees: tuple[Tree, ...], read: dict[Blob, bytes], commit: str
) -> tuple[list[Rewrite], list[Conflict]]:
    """Merge the files that hold no memories: settings, git's own, and whatever else people keep in a store.

    git itself checks out what only the other machine changed, with its mode. Doing that twice does no harm.
    """
    rewrites, conflicts, taken, deleted = [], [], [], []
    for name in names:
        base, ours, theirs = (tree.get(name) for tree in trees)
        mine = layout.read(store.home / name) if not ours or ours.is_file else None
        if ours == theirs or (ours != base and not theirs):
            continue
        if ours == base and not theirs:
            deleted.append(name)
        elif ours == base if ours else not os.path.lexists(store.home / name):
            taken.append(name)
        elif (
            mine is not None
            and theirs in read
            and ((merged := _merged_lines(name, read.get(base) if base else None, mine, read[theirs])) is not None)
        ):
            rewrites.append(store.replacement(name, merged))
        else:
            cure = f"this machine's is kept, and `git show {commit[:12]}:{name}` in the store prints the other"
            conflicts.append(Conflict(f"{name} was changed on both machines; {cure}", ()))
    if deleted:
        git.run("rm", "--quiet", "--", *deleted)
    if taken:
        git.run("checkout", "--quiet", commit, "--", *taken)
    return rewrites, conflicts


def _merged_lines(name: str, base: bytes | None, ours: bytes, theirs: bytes) -> bytes | None:
    """A file that both machines changed. None if the two cannot be joined."""
    if name in (layout.FORMAT_FILE, layout.LAST_MAINTENANCE):
        return max(ours, theirs, key=lambda data: (layout.maintenance_time(data) or 0, layout.number_in(data) or 0))
    if name.startswith(f"{switches.FOLDER}/"):  # its first line is `off` or `on`, and off wins
        (ours_on, *our_ids), (theirs_on, *their_ids) = (data.splitlines() or [b""] for data in (ours, theirs))
        ids = [each.decode(errors="replace") for each in dict.fromkeys([*our_ids, *their_ids])]
        return switches.file_data(ids, on=ours_on == theirs_on == b"on")
    if b"\0" in ours + theirs:
        return None
    if base is None:
        base = config.template().encode() if name == _SETTINGS else b""
    merged = b"".join(line + b"\n" for line in merge_in_order(*(data.splitlines() for data in (base, ours, theirs))))
    if name == _SETTINGS:
        try:
            tomllib.loads(merged.decode("utf-8-sig"))
        except ValueError:  # both set the same key
            return None
    elif name not in layout.GIT_FILES and not name.endswith((".md", ".txt")):
        return None  # both sides' lines may not make a valid file of another kind
    return merged
