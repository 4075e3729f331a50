"""Changes that wait for the user's consent, and the memory of those that were turned down."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from exomemory.changes import Change, Op, subject
from exomemory.errors import InputError
from exomemory.service.workspace import Workspace
from exomemory.store.index.database import Index


def marks_space(path: str | None) -> str:
    """Where the ledger notes what has been judged, in the store or in the files `path`."""
    return f"judged {path or ''}".strip()


def keep(work: Workspace, changes: Sequence[Change], path: str | None = None) -> None:
    """Save proposals for `review`. `path` names the files that they are about, if not the store."""
    with work.after_commit("proposals were not saved for review"):
        known = work.ledger.keys("proposals") if changes else set()
        new = {subject(change.before): change for change in changes if subject(change.before) not in known}
        work.ledger.put("proposals", {key: {"path": path, "change": change.to_json()} for key, change in new.items()})


def _refusal(change: Change) -> str:
    """Saying no to a merge says no to a replacement too, but saying no to shortening does not stop expiry."""
    return f"{'' if change.op in (Op.MERGE, Op.SUPERSEDE) else change.op}-{subject(change.before)}"


def undeclined(work: Workspace, changes: Iterable[Change]) -> list[Change]:
    declined = work.ledger.keys("declined")
    return [change for change in changes if not declined or _refusal(change) not in declined]


def waiting(work: Workspace, path: str | None = None) -> list[Change]:
    """The proposals about the store, or about the files `path`. Those whose memories have since changed are dropped."""
    saved = {
        key: Change.from_json(record["change"])
        for key, record in work.ledger.items("proposals").items()
        if record["path"] == path
    }
    if path is None and saved:
        stale = work.reader.read(lambda index: {key for key, change in saved.items() if _is_stale(index, key, change)})
        drop(work, [saved[key] for key in stale])
        saved = {key: change for key, change in saved.items() if key not in stale}
    return list(saved.values())


def _is_stale(index: Index, key: str, change: Change) -> bool:
    return subject(filter(None, map(index.get, change.ids))) != key


def paths(work: Workspace) -> list[str]:
    """The files outside the store that have proposals waiting."""
    return list(dict.fromkeys(filter(None, (record["path"] for record in work.ledger.items("proposals").values()))))


def decline(work: Workspace, changes: Sequence[Change]) -> None:
    work.ledger.put("declined", dict.fromkeys(map(_refusal, changes), True))
    work.ledger.delete("proposals", [subject(change.before) for change in changes])


def drop(work: Workspace, changes: Sequence[Change], path: str | None = None) -> None:
    """Stop waiting on `changes`. Should their memories read the same again, they are judged afresh."""
    marks = [f"{change.op}-{subject(change.before)}" for change in changes]
    work.ledger.delete(marks_space(path), marks + [old.fingerprint for change in changes for old in change.before])
    work.ledger.delete("proposals", [subject(change.before) for change in changes])


def choose(changes: Sequence[Change], ids: Iterable[str]) -> list[Change]:
    """The proposals that `ids` name, each by its id or the start of it."""
    chosen = {}
    for given in ids:
        found = [change for change in changes if given and change.id.startswith(given)]
        if len(found) != 1:
            fault = "more than one waiting proposal starts with" if found else "no waiting proposal has the id"
            raise InputError("unknown_id", f"{fault} {given!r}")
        chosen[found[0].id] = found[0]
    return list(chosen.values())


def accepted(change: Change) -> Change:
    return replace(change, reason=f"accepted by the user: {change.reason}")


def overtaken(change: Change) -> Change:
    return replace(change, reason="skipped: another accepted proposal has changed one of these memories")
