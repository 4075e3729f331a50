"""Changes that wait for the user's consent, and the record of those that were turned down."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import TYPE_CHECKING

from exomemory.changes import Change, Op, Plan, subject
from exomemory.errors import InputError, Notice
from exomemory.reasons import because
from exomemory.store.commit.revision import differences
from exomemory.store.index.database import Index
from exomemory.store.state.judgements import Judgements
from exomemory.store.state.proposals import Proposal, Proposals
from exomemory.workspace import Workspace

if TYPE_CHECKING:
    from exomemory.pipeline.run import Run


def keep(work: Workspace, changes: Sequence[Change], path: str | None = None) -> None:
    """Save proposals for `review`. `path` names the files that they are about, if not the store."""
    if not changes:
        return
    with work.after_commit("proposals were not saved for review"):
        table = Proposals(work.ledger)
        table.delete(replace(change, path="").subject for change in changes if _from_0_3(table, change))
        table.put({change.subject: Proposal(path, change.to_record()) for change in changes})


def _from_0_3(table: Proposals, change: Change) -> bool:
    """Whether the same proposal waits without its path, as release 0.3.0 saved it."""
    old = table.get(replace(change, path="").subject) if change.path else None
    return bool(old and old.path == change.path)


def undeclined(work: Workspace, changes: Iterable[Change]) -> list[Change]:
    """Those of `changes` to the store that the user has not turned down."""
    return list(filterfalse(Judgements(work.ledger).is_declined, changes))


def tell(work: Workspace, plan: Plan) -> None:
    """Warn of the refused and the waiting changes, for a command that gives no report."""
    work.notices += [Notice("verdict_refused", f"{c.ids[0]} stays as it is: {c.reason}") for c in plan.rejected]
    work.notices += [
        Notice("proposal_waiting", f"{change.ids[0]} may change; `exomemory review` decides: {change.reason}")
        for change in plan.proposals
    ]


def waiting(work: Workspace, path: str | None = None) -> list[Change]:
    """The proposals about the store, or about the files `path`. Those whose memories have since changed are dropped."""
    saved = [Change.from_json(each.change) for each in Proposals(work.ledger).items().values() if each.path == path]
    if path is None and saved:
        stale = work.reader.read(lambda index: {change.subject: change for change in saved if _is_stale(index, change)})
        drop(work, list(stale.values()))
        saved = [change for change in saved if change.subject not in stale]
    return saved


def _is_stale(index: Index, change: Change) -> bool:
    if not change.before:
        return any(memory.id in index for memory in change.after)
    now = list(filter(None, map(index.get, change.ids)))
    if subject(now) != change.subject:
        return True
    # An importance or an end date is no part of the subject, so the subject cannot tell that such a change was made.
    return change.op is Op.UPDATE and all(
        getattr(now[0], name) == value for name, value in differences(change.before[0], change.after[0]).items()
    )


def one_per_subject(changes: Iterable[Change]) -> list[Change]:
    """Of several changes to the same memories, keep only the last, at the position of the first."""
    return list({change.subject: change for change in changes}.values())


def paths(work: Workspace) -> list[str]:
    """The files outside the store that have proposals waiting."""
    return list(dict.fromkeys(each.path for each in Proposals(work.ledger).items().values() if each.path))


def decline(work: Workspace, changes: Sequence[Change], path: str | None = None) -> None:
    Judgements(work.ledger, path).decline(changes)
    Proposals(work.ledger).delete(change.subject for change in changes)


def fulfilled(work: Workspace, made: Sequence[Change]) -> None:
    """Remove the proposals for changes that have now been made, because a second reading let them through."""
    with work.after_commit("the proposals were not brought up to date"):
        Proposals(work.ledger).delete(c.subject for c in made if c.by_model and c.op is not Op.RECLASSIFY)


def drop(work: Workspace, changes: Sequence[Change], path: str | None = None) -> None:
    """Remove these proposals, and forget that their memories were judged, so that they may be judged again."""
    Judgements(work.ledger, path).reopen([memory for change in changes for memory in change.before])
    Proposals(work.ledger).delete(change.subject for change in changes)


def accept_in(work: Workspace, run: "Run", ids: Sequence[str]) -> None:
    """Make the proposals with these ids, the run's own or earlier ones, part of its plan."""
    offered = {change.id: change for change in waiting(work, run.snapshot.path) + run.proposals} if ids else {}
    for change in choose(list(offered.values()), ids):
        if not run.accept(accepted(change)):
            run.plan.rejected.append(overtaken(change))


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
    return replace(change, reason=because("accepted", reason=change.reason))


def overtaken(change: Change) -> Change:
    return replace(change, reason=because("overtaken"))
