"""The tools that change many memories in one run, which Claude judges page by page, and review and undo."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from exomemory.changes import Change, Report
from exomemory.claude_code import auto_memory_folder
from exomemory.errors import InputError
from exomemory.learn import operation as learning
from exomemory.operations import host
from exomemory.operations import review as reviewing
from exomemory.operations.consolidate import consolidate_files
from exomemory.operations.pages import Page
from exomemory.pipeline import judging, proposals
from exomemory.recall.rendering import safe
from exomemory.server import reports
from exomemory.server.call import answer, is_visible, may_open, notes_at
from exomemory.server.setup import auto_memory_offer
from exomemory.sources.following.catch_up import catch_up
from exomemory.sources.following.follow import followed_sources
from exomemory.store import undo as undoing
from exomemory.store.commit import history
from exomemory.store.state.unattended import LastUnattendedRun
from exomemory.workspace import Workspace


def maintain(dry_run: Annotated[bool, Field(description="Only show what would be done.")] = False) -> str:
    """Tidy this project's memories and the global ones: label, expire, merge, promote, shorten, and repair the index.

    What needs judgement comes back as pages of questions: answer each with submit_verdicts. That takes many tokens,
    so use the memory-maintenance skill where there is one. What is retired goes to the archive; one undo reverses all.
    """

    def start(work: Workspace) -> Iterator[str]:
        result, page = host.start(work, dry_run=dry_run)
        if offer := auto_memory_offer(work, apply=False):
            yield offer
        yield from _not_merged(work)
        if dry_run:
            yield from reports.report(work, result, preview=True)
            cost = f"{result.pages} page(s) of about {result.tokens:,} tokens in all"
            yield (
                f"A real run would also put {result.pending} question(s) to you, in {cost}."
                if result.pending
                else "That is all."
            )
        else:
            yield from _round(work, result, page)

    return answer(start)


def _not_merged(work: Workspace) -> Iterator[str]:
    """Without this, a run that merged nothing would read as if the followed notes had no repeats."""
    for source in followed_sources(work):
        if source.memories > 1 and (source.project is None or source.project in work.scope):
            path = Path(source.path)
            if path == auto_memory_folder(work.cwd).resolve():
                name, command = "auto memory", "/exomemory:consolidate"
            else:
                start = "/exomemory:consolidate" if may_open(work, path) else "exomemory consolidate"
                name, command = safe(source.path), f"{start} {safe(source.path)}"
            yield f"Tell the user: the notes of {name} are only labelled here. {command} merges repeats among them."


def submit_verdicts(
    ticket: Annotated[str, Field(description="The ticket of the page that you are answering.")],
    reply: Annotated[dict[str, Any], Field(description="Your answer, in that page's reply schema.")],
) -> str:
    """Answer a page of questions. A guard checks each verdict; the result has the next page, if any."""
    return answer(lambda work: _round(work, *host.submit(work, ticket.strip(), json.dumps(reply))))


def consolidate(
    path: Annotated[str, Field(description="A file or folder in this project. Empty: its auto memory.")] = "",
    apply: Annotated[
        bool, Field(description="Write the changes. Only once the user has agreed to the preview.")
    ] = False,
    accept: Annotated[
        Sequence[str], Field(description="With apply: ids of the proposals that the user accepted.")
    ] = (),
) -> str:
    """Find repeats, conflicts and dead links in memory files, such as CLAUDE.md or auto memory, and preview the merges.

    What needs judgement comes back as pages of questions: answer each with submit_verdicts. That takes many tokens,
    so use the consolidate skill where there is one. No file changes without apply, which uses the answers given.
    """

    def start(work: Workspace) -> Iterator[str]:
        target = notes_at(work, path)
        if accept and not apply:
            raise InputError("bad_usage", "accept counts only together with apply")
        if not apply:
            yield from _round(work, *host.start_on_files(work, target))
            return
        _, result = consolidate_files(work, target, judging.models_or_rules(work), apply=True, accept=accept)
        yield from reports.report(work, result)

    return answer(start)


def _round(work: Workspace, result: Report, page: Page | None) -> Iterator[str]:
    """What has been done so far, and then the next page of questions, or else how the run ended."""
    yield from reports.report(work, result, preview=bool(result.path), brief=bool(page))
    if page:
        yield from reports.page(page)
        return
    left = f" {result.pending} question(s) stay pending for the next time." if result.pending else ""
    if not result.path:
        yield f"The run is finished.{left}"
    elif result.changes or result.proposals:
        yield (
            f"The preview is finished.{left} If the user agrees, the main conversation calls consolidate again with "
            "apply true, and with the ids of any accepted proposals in accept."
        )
    else:
        yield f"The preview is finished.{left} There is nothing to write."


def learn(dry_run: Annotated[bool, Field(description="Only estimate how much there is to read.")] = False) -> str:
    """Learn what the user said in this project's past conversations. Only when the user has asked or agreed.

    The user's turns come back as pages: answer each with submit_verdicts. That takes many tokens, so use the learn
    skill where there is one. It goes on from where it stopped, and one undo reverses all.
    """

    def start(work: Workspace) -> Iterator[str]:
        result, page = (learning.estimate(work), None) if dry_run else learning.with_host(work)
        if result.pending:
            size = f"{result.pages} page(s) of about {result.tokens:,} tokens in all"
            yield f"Estimate: {result.pending} passage(s) are unread, in {size}."
        if dry_run:
            yield "Nothing was changed."
        elif page or result.run or result.calls or result.proposals:
            yield from _round(work, result, page)
        if not (result.pending or result.changes or result.calls or work.notices):
            yield "There is nothing new to read."

    return answer(start)


def review(
    accept: Annotated[Sequence[str], Field(description="Ids of the proposals that the user accepted.")] = (),
    reject: Annotated[Sequence[str], Field(description="Ids of those the user rejected; they never return.")] = (),
) -> str:
    """List the proposals: changes that wait for the user's consent. Accept or reject one only as the user says."""

    def decide(work: Workspace) -> Iterator[str]:
        waiting = reports.visible(work, proposals.waiting(work))
        yes, no = ([change.id for change in proposals.choose(waiting, ids)] for ids in (accept, reject))
        result = reviewing.review(work, yes, no, {}) if yes or no else Report()
        result.proposals = reports.visible(work, proposals.waiting(work))  # without those about other tools' files
        yield from reports.report(work, result, in_full=True)
        if not result.proposals:
            yield "No proposals are waiting."

    return answer(decide)


def undo(run: Annotated[str, Field(description="A run's id, such as r12. Default: the last change here.")] = "") -> str:
    """Reverse a run (any call that changed memories or files), when the user asks. Later edits are kept."""

    def reverse(work: Workspace) -> Iterator[str]:
        chosen = _run_to_undo(work, run.strip())
        result = undoing.undo(work.store, chosen.id)
        catch_up(work)  # so that the user hears now if a followed file says otherwise
        yield f"{'Undid' if result.run else 'Could not undo'} {chosen.id} ({chosen.command})."
        yield from reports.report(work, result)

    return answer(reverse, even_off=True)


def _run_to_undo(work: Workspace, given: str) -> history.Name:
    work.reader.with_index(lambda index: None)  # an interrupted run is finished first
    if given:
        run = history.choose(work.home, given)
        # The briefing of every project reports a background run, so any of them may undo it.
        background = LastUnattendedRun(work.ledger).get()
        if (background and run.id == background.run) or _concerns(work, run):
            return run
        raise InputError("other_project", f"run {run.id} changed nothing in this project; `exomemory undo` can undo it")
    runs = history.names(work.home)
    gone = history.undone(runs)
    for run in reversed(runs):
        if run.command not in history.UNDONE_ONLY_BY_ID and run.number not in gone and _concerns(work, run):
            return run
    raise InputError("nothing_to_undo", "there is no run to undo in this project")


def _concerns(work: Workspace, run: history.Name) -> bool:
    body = history.load(work.home, run)
    if outside := [path for file in body["files"] if (path := Path(file["name"])).is_absolute()]:
        return all(may_open(work, path) for path in outside)  # it changed another tool's files
    memories = [row.memory for row in work.reader.read(lambda index: index.rows_with("id", body["added"]))]
    for change in map(Change.from_json, body["changes"]):
        memories += [*change.before, *change.after]
    return not memories or any(is_visible(work, memory) for memory in memories)
