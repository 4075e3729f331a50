"""The share tool, and what setup says of following. A tool's docstring is the description that the model reads."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from exomemory.claude_code import auto_memory_folder
from exomemory.errors import InputError, Notice
from exomemory.judge.protocol import NO_MODEL
from exomemory.operations import host
from exomemory.recall.rendering import safe
from exomemory.server.call import answer, find, warn_of_bad_records
from exomemory.sources.following import follow
from exomemory.sources.following import share as sharing
from exomemory.store.followed import TEAM_FOLDER
from exomemory.workspace import Workspace


def share(
    id: Annotated[str, Field(description="The memory's id.")],
    even_global: Annotated[bool, Field(description="Only once the user has heard this tool's warning.")] = False,
) -> str:
    """Give a memory to the team as a file in the repository's .claude/memory. Only when the user asks for that."""

    def write(work: Workspace) -> Iterator[str]:
        memory = find(work, id)
        sharing.check(work, memory)
        if memory.project is None and not even_global:
            yield f"Not shared yet. {sharing.global_warning(memory)}."
            yield "Tell the user that. Only if they still want it, call share again with even_global true."
            return
        done = sharing.share(work, memory, even_global=even_global)
        if done.run:
            yield f"Wrote {safe(done.path)} and its line in MEMORY.md, as run {done.run}; undo reverses it."
            yield f"The memory ({done.memory.id}) now follows that file. Committing it is left to the user."
        else:
            yield f"It is the repository's note already, in {safe(done.path)}."

    return answer(write)


def following(work: Workspace, *, auto_memory: bool, repository: bool) -> Iterator[str]:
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
