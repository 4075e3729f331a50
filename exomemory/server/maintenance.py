"""The tools with which Claude judges memories. A tool's docstring is the description that the model reads."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from exomemory.changes import Report
from exomemory.claude_code import auto_memory_folder
from exomemory.errors import InputError
from exomemory.operations import host, standalone
from exomemory.operations.pages import Page
from exomemory.pipeline import judging
from exomemory.recall.rendering import safe
from exomemory.server import reach, reports
from exomemory.server.call import answer
from exomemory.server.upkeep import auto_memory_offer
from exomemory.sources.following.follow import followed_sources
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
            yield from pages(work, result, page)

    return answer(start)


def _not_merged(work: Workspace) -> Iterator[str]:
    """Without this, a run that merged nothing would read as if the followed notes had no repeats."""
    for source in followed_sources(work):
        if source.memories > 1 and (source.project is None or source.project in work.scope):
            path = Path(source.path)
            if path == auto_memory_folder(work.cwd).resolve():
                name, command = "auto memory", "/exomemory:consolidate"
            else:
                door = "/exomemory:consolidate" if reach.within(work, path) else "exomemory consolidate"
                name, command = safe(source.path), f"{door} {safe(source.path)}"
            yield f"Tell the user: the notes of {name} are only labelled here. {command} merges repeats among them."


def submit_verdicts(
    ticket: Annotated[str, Field(description="The ticket of the page that you are answering.")],
    reply: Annotated[dict[str, Any], Field(description="Your answer, in that page's reply schema.")],
) -> str:
    """Answer a page of questions. A guard checks each verdict; the result has the next page, if any."""
    return answer(lambda work: pages(work, *host.submit(work, ticket.strip(), json.dumps(reply))))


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
        target = reach.notes_at(work, path)
        if accept and not apply:
            raise InputError("bad_usage", "accept counts only together with apply")
        if not apply:
            yield from pages(work, *host.start_on_files(work, target))
            return
        _, result = standalone.consolidate(work, target, judging.models_or_rules(work), apply=True, accept=accept)
        yield from reports.report(work, result)

    return answer(start)


def pages(work: Workspace, result: Report, page: Page | None) -> Iterator[str]:
    """One round of a command that the conversation's Claude judges."""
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
