"""Changes that wait for the user's consent, and the memory of those that were turned down."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from exomemory.changes import Change, subject
from exomemory.errors import ExomemoryError, InputError, Notice
from exomemory.service.workspace import Workspace
from exomemory.store.index import Index


def keep(work: Workspace, changes: Sequence[Change], path: str | None = None) -> None:
    """Save proposals for `review`. `path` names the files that they are about, if not the store."""
    known = work.ledger.keys("proposals") if changes else set()
    new = {subject(change.before): change for change in changes if subject(change.before) not in known}
    try:
        work.ledger.put("proposals", {key: {"path": path, "change": change.to_json()} for key, change in new.items()})
    except ExomemoryError as error:  # the run itself is already committed
        work.notices.append(Notice(error.code, f"proposals were not saved for review: {error.message}"))


def undeclined(work: Workspace, changes: Iterable[Change]) -> list[Change]:
    declined = work.ledger.keys("declined")
    return [change for change in changes if not declined or subject(change.before) not in declined]


def waiting(work: Workspace, path: str | None = None) -> list[Change]:
    """The proposals about the store, or about the files `path`. Those whose memories have since changed are dropped."""
    saved = {
        key: Change.from_json(record["change"])
        for key, record in work.ledger.items("proposals").items()
        if record["path"] == path
    }
    if path is None and saved:
        stale = work.reader.read(lambda index: {key for key, change in saved.items() if _is_stale(index, key, change)})
        work.ledger.delete("proposals", stale)
        saved = {key: change for key, change in saved.items() if key not in stale}
    return list(saved.values())


def _is_stale(index: Index, key: str, change: Change) -> bool:
    return subject(filter(None, map(index.get, change.ids))) != key


def paths(work: Workspace) -> list[str]:
    """The files outside the store that have proposals waiting."""
    return list(dict.fromkeys(filter(None, (record["path"] for record in work.ledger.items("proposals").values()))))


def settle(work: Workspace, changes: Sequence[Change], *, declined: bool = False) -> None:
    keys = [subject(change.before) for change in changes]
    if declined:
        work.ledger.put("declined", dict.fromkeys(keys, True))
    work.ledger.delete("proposals", keys)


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
