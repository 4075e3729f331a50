"""The setup tool, which the memory-setup skill calls: the store, what to follow, and the background judge."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from exomemory import config
from exomemory.background import consent
from exomemory.claude_code import auto_memory_folder
from exomemory.delivery.replay import replay
from exomemory.doctor.status import background
from exomemory.errors import InputError, Notice
from exomemory.judge.protocol import NO_MODEL
from exomemory.operations import host
from exomemory.recall.rendering import safe
from exomemory.server.call import answer, warn_of_bad_records
from exomemory.sources import importing
from exomemory.sources.following import follow
from exomemory.store import layout
from exomemory.store.followed import TEAM_FOLDER
from exomemory.store.projects import ProjectNames
from exomemory.workspace import Workspace

_REPLAY_SECONDS = 5.0


def setup(
    import_auto_memory: Annotated[bool, Field(description="Copy auto memory once, instead of following it.")] = False,
    follow_auto_memory: Annotated[
        bool, Field(description="Keep in step with auto memory, if the user agrees.")
    ] = False,
    follow_repository: Annotated[bool, Field(description="The same for the repository's .claude/memory.")] = False,
    background_judge: Annotated[
        bool | None, Field(description="The user's own answer: true switches it on, and false off.")
    ] = None,
    picks: Annotated[
        bool | None, Field(description="Whether that judge reads each prompt, to pick notes for it.")
    ] = None,
    learn_earlier: Annotated[
        bool | None, Field(description="Whether that judge may learn from conversations before the consent.")
    ] = None,
) -> str:
    """Create the memory store if it is missing, and record what the user agrees to. Call it with no argument first.

    It then says what to ask the user: whether to follow Claude Code's auto memory or the repository's notes, and
    whether to switch the background judge on. Nothing is overwritten, and followed files are only read.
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
        yield from _following(work, auto_memory=follow_auto_memory, repository=follow_repository)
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


def _following(work: Workspace, *, auto_memory: bool, repository: bool) -> Iterator[str]:
    """Follow the folders that the user has agreed to, and offer the others. An offer opens no file."""
    folders = [("Claude Code's auto memory", auto_memory_folder(work.cwd), "follow_auto_memory", auto_memory)]
    if work.project:
        folders.append(("the repository's notes", work.project.root / TEAM_FOLDER, "follow_repository", repository))
    for name, folder, argument, agreed in folders:
        try:
            if agreed:
                yield _follow(work, name, folder)
            elif _has_notes(folder) and not follow.watch_for(work, folder).last:
                yield (
                    f"Ask the user whether to follow {name} in {safe(str(folder))}, so that the store stays in step "
                    f"with those files; if so, call setup with {argument} true."
                )
        except InputError as error:
            work.notices.append(Notice(error.code, f"{name} cannot be followed: {error.message}"))
    if any(notice.code == NO_MODEL for notice in work.notices):  # in a conversation, a missing key is no fault
        host.drop_no_model_warning(work)
        if not work.config.background_judge:
            yield "Suggest /exomemory:memory-maintenance next: it adds the cues by which prompts find these notes."


def _has_notes(folder: Path) -> bool:
    return os.path.isdir(folder) and any(folder.rglob("*.md"))


def _follow(work: Workspace, name: str, folder: Path) -> str:
    done = follow.follow(work, folder)
    warn_of_bad_records(work, done.problems)
    return f"Following {name}{f' as run {done.run}' * bool(done.run)}: {done.notes} note(s), {done.added} of them new."
