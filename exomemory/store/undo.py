"""Undoing a run: to the same bytes if its files are untouched, else entry by entry."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from exomemory.changes import Change, Op, Report
from exomemory.errors import Notice
from exomemory.memory import JudgedBy, Memory
from exomemory.reasons import because
from exomemory.store import followed, layout
from exomemory.store.commit import history
from exomemory.store.commit.concurrent_edit import with_keys
from exomemory.store.commit.revision import differences
from exomemory.store.entries.draft import Rewrite, read_text
from exomemory.store.entries.entries import StoreFile
from exomemory.store.index.database import Index
from exomemory.store.store import Store

_USE = ("refs", "last_ref")


def undo(store: Store, run_id: str | None) -> Report:
    history.choose(store.home, run_id)  # fail before the lock creates anything
    with store.locked():
        run = history.choose(store.home, run_id)
        body = history.load(store.home, run)
        done = [Change.from_json(change) for change in body["changes"]]
        exact = history.reverse(store.home, body["files"])
        rewrites = [rewrite for rewrite in exact.values() if rewrite]
        outside = [name for name in exact if PurePath(name).is_absolute()]
        edited = [name for name in outside if not exact[name]]
        if edited or (outside and len(outside) == len(exact)):
            report = _outside_store(run, [] if edited else done, edited)
            if edited:  # taking a merged text out of one file, with its source not back in another, would lose it
                rewrites = [rewrite for rewrite in rewrites if rewrite.old is None]
                report.changes += [
                    Change(Op.RESTORE, because("brought_back", file=r.name), JudgedBy.USER) for r in rewrites
                ]
        else:
            report = store.read(lambda index: _entry_by_entry(index, run, done, body["added"]))
            # `share` and `follow` also write files that hold no entries.
            others = [each for each in rewrites if each.name in outside or each.name.startswith(followed.FOLDER)]
            if len(rewrites) < len(exact) or report.rejected:
                rewrites = _without_emptied(store.revise(lambda index: report.changes)[1], body["files"]) + others
            else:
                rewrites = [rewrite if rewrite in others else with_keys(rewrite) for rewrite in rewrites]
                repairs = [change for change in done if change.op is Op.INDEX]
                report.changes += [replace(change, reason=_undid(run, change)) for change in repairs]
        if rewrites or not report.rejected:  # else nothing is recorded, so the undo can be tried again later
            report.run = store.record("undo", report.changes, rewrites, undoes=run.number)
    if report.rejected:
        store.reader.notices.append(_conflict_notice(run, report))
    elif not rewrites and history.was_scrubbed(body):
        message = f"nothing of {run.id} is left to reverse: its memory was erased, and erasing is final"
        store.reader.notices.append(Notice("erase_is_final", message))
    return report


def _undid(run: history.Name, change: Change) -> str:
    return because("undid_change", run=run.id, reason=change.reason)


def _conflict_notice(run: history.Name, report: Report) -> Notice:
    conflicts = f"{len(report.rejected)} of its changes met a later edit"
    if report.run:
        return Notice("undo_conflict", f"{run.id} was undone only in part: {conflicts}, which stays")
    advice = "take that edit back and try again, or name another run"
    return Notice("undo_conflict", f"{run.id} was not undone: {conflicts}; {advice}")


def _outside_store(run: history.Name, done: Sequence[Change], edited: Sequence[str]) -> Report:
    """The report for a run that changed other tools' files. With one `edited`, only deleted files come back."""
    return Report(
        changes=[
            Change(Op.RESTORE, _undid(run, change), JudgedBy.USER, change.after, change.before) for change in done
        ],
        rejected=[
            Change(Op.RESTORE, because("file_changed_since", file=name, run=run.id), JudgedBy.USER) for name in edited
        ],
    )


def _entry_by_entry(index: Index, run: history.Name, done: Sequence[Change], added: dict[str, str]) -> Report:
    first: dict[str, Memory | None] = {}
    last: dict[str, Memory | None] = {}
    for change in done:
        before, after = ({memory.id: memory for memory in side} for side in (change.before, change.after))
        for key in before | after:
            first.setdefault(key, before.get(key))
            last[key] = after.get(key)
    now = {row.memory.id: row.memory for row in index.rows_with("id", [*first, *added]) if not row.shadowed}
    report = Report()
    for key in dict.fromkeys([*added, *first]):
        old, new, current = None if key in added else first[key], last.get(key), now.get(key)
        if (old == new and key not in added) or (current is None and old is None):
            continue
        expected = new.fingerprint if new else added.get(key)
        if reversal := _reversal(old, new, current, expected, because("undid", run=run.id)):
            report.changes.append(reversal)
        else:
            reason = because("changed_since" if current else "removed_since", id=key, run=run.id)
            report.rejected.append(Change(Op.RESTORE, reason, JudgedBy.USER, (current,) if current else ()))
    return report


def _reversal(
    old: Memory | None, new: Memory | None, current: Memory | None, expected: str | None, reason: str
) -> Change | None:
    """What takes `current` back to `old`, keeping what happened to it since it was `new`. None: a conflict."""
    if old is None:
        if not current or current.fingerprint != expected:
            return None
        return Change(Op.REMOVE, because("undid_addition", undid=reason), JudgedBy.USER, (current,))
    if new is None or current is None:
        return Change(Op.RESTORE, reason, JudgedBy.USER, (), (old,)) if new is None and current is None else None
    since = differences(new, current)
    back = {name: value for name, value in differences(new, old).items() if not (name in _USE and name in since)}
    if any(name in since and since[name] != value for name, value in back.items()):
        return None
    return Change.update(Op.RESTORE, current, reason, JudgedBy.USER, **back)


def _without_emptied(rewrites: Sequence[Rewrite], files: Sequence[dict[str, Any]]) -> list[Rewrite]:
    """`rewrites`, but deleting each file that the run created and that is left with nothing but its header."""
    created = {file["name"] for file in files if file["created"]} - {layout.CONTENTS}

    def is_empty(rewrite: Rewrite) -> bool:
        return not any(StoreFile(rewrite.name, read_text(rewrite.data or b"")[0]).blocks())

    return [
        rewrite._replace(data=None, splices=None) if rewrite.name in created and is_empty(rewrite) else rewrite
        for rewrite in rewrites
    ]
