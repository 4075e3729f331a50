"""The tools for the store as a whole. A tool's docstring is the description that the model reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from exomemory import config
from exomemory.background import consent
from exomemory.changes import Change, Report
from exomemory.claude_code import auto_memory_folder
from exomemory.delivery.replay import replay
from exomemory.doctor.background import background
from exomemory.errors import InputError, Notice
from exomemory.operations import review as reviewing
from exomemory.pipeline import proposals
from exomemory.recall.rendering import safe
from exomemory.server import reach, reports, sharing
from exomemory.server.call import answer, is_visible, warn_of_bad_records
from exomemory.sources import importing
from exomemory.sources.following.catch_up import catch_up
from exomemory.store import layout
from exomemory.store import undo as undoing
from exomemory.store.commit import history
from exomemory.store.projects import ProjectNames
from exomemory.store.state.unattended import LastUnattendedRun
from exomemory.workspace import Workspace

_REPLAY_SECONDS = 5.0


def setup(
    import_auto_memory: Annotated[bool, Field(description="Copy them once, if the user will not follow them.")] = False,
    follow_auto_memory: Annotated[bool, Field(description="Keep in step with them, once the user has agreed.")] = False,
    follow_repository: Annotated[bool, Field(description="The same for the repository's .claude/memory.")] = False,
    background_judge: Annotated[
        bool | None, Field(description="The user's own yes or no; false switches it off.")
    ] = None,
    picks: Annotated[bool | None, Field(description="Whether that judge is sent prompts, to pick notes.")] = None,
    learn_earlier: Annotated[
        bool | None, Field(description="Whether it may read conversations before the yes.")
    ] = None,
) -> str:
    """Create the memory store if it is missing, and count the notes in Claude Code's auto memory that it lacks.

    Nothing is ever overwritten, and auto memory's own files are only read.
    """

    def prepare(work: Workspace) -> Iterator[str]:
        existed = layout.is_store(work.home)
        work.store.init()
        consent.decide(work.home, on=background_judge, picks=picks, earlier=learn_earlier)
        work.config = config.load(work.home)
        home = safe(str(work.home))
        yield (
            f"The store at {home} already exists; nothing was overwritten."
            if existed
            else f"Created the store at {home}."
        )
        yield (
            f"This project is {safe(ProjectNames(work.ledger).of(work.project.id))}."
            if work.project
            else "Outside a git repository, memories are global."
        )
        if not follow_auto_memory:
            offer = auto_memory_offer(work, apply=import_auto_memory)
            yield offer or "Claude Code's auto memory has no new notes to import."
        yield from sharing.following(work, auto_memory=follow_auto_memory, repository=follow_repository)
        yield _background_judge(work)
        if (background_judge, picks, learn_earlier) == (None, None, None):
            yield from _replayed(work)

    return answer(prepare)


def _replayed(work: Workspace) -> Iterator[str]:
    """What the memories would have done in the latest conversations, so that a newcomer sees the use of them."""
    if work.reader.read(lambda index: index.census(work.scope).here):
        yield from map(safe, replay(work.home, work.cwd, None, lambda line: None, seconds=_REPLAY_SECONDS).summary())


def _background_judge(work: Workspace) -> str:
    settings = work.config
    if settings.background_judge:
        picks = "" if settings.picks else ", without picks"
        return f"The background judge is on{picks}, from the end of this turn. background_judge false switches it off."
    if settings.consent_time or settings.judge == "rules" or config.consent_of_process() is False:
        return f"The background judge is off: {background(work)['reason']}. Do not offer it."
    return f"Offer the background judge once, and say this before they answer. {consent.TERMS}"


def auto_memory_offer(work: Workspace, *, apply: bool) -> str:
    folder = auto_memory_folder(work.cwd)
    if not any(folder.rglob("*.md")):
        return ""
    try:
        done = importing.import_from(work, folder, dry_run=not apply, to_global=False)
    except InputError as error:
        work.notices.append(Notice(error.code, f"auto memory could not be read: {error.message}"))
        return ""
    if not apply:
        offer = "The setup tool can follow them, if the user agrees."
        return f"Claude Code's auto memory has {done.added} new note(s) in {safe(str(folder))}. {offer}" * bool(
            done.added
        )
    warn_of_bad_records(work, done.problems)
    run = f" as run {done.run}" if done.run else ""
    changed = f" {done.replaced} replaced an older version." * bool(done.replaced)
    gone = f" {len(done.proposals)} left their files; the review tool can retire them." * bool(done.proposals)
    return f"Imported {done.added} note(s) from auto memory{run}; {done.duplicates} were already known.{changed}{gone}"


def review(
    accept: Annotated[Sequence[str], Field(description="Ids of the proposals that the user accepted.")] = (),
    reject: Annotated[Sequence[str], Field(description="Ids of those the user rejected; they never return.")] = (),
) -> str:
    """List the proposals: changes that wait for the user's consent. Accept or reject one only on the user's word."""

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
        return all(reach.within(work, path) for path in outside)  # it changed another tool's files
    memories = [row.memory for row in work.reader.read(lambda index: index.rows_with("id", body["added"]))]
    for change in map(Change.from_json, body["changes"]):
        memories += [*change.before, *change.after]
    return not memories or any(is_visible(work, memory) for memory in memories)
