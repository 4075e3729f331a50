"""The commands that keep the store in step with other files."""

from pathlib import Path

import click

from exomemory import arguments
from exomemory.claude_code import auto_memory_folder
from exomemory.cli import terminal, views
from exomemory.cli.command import PATH, Result, command, exclude_option, from_option, id_argument, wants_json
from exomemory.cli.terminal import say, styled
from exomemory.cli.views import project_name
from exomemory.errors import InputError, Notice
from exomemory.sources.following import follow as following
from exomemory.sources.following import share as sharing
from exomemory.workspace import Workspace


@command("follow", "follow .claude/memory", "follow --from claude-code", "follow CLAUDE.md", "follow", internal=True)
@click.argument("path", required=False, type=PATH)
@from_option
@exclude_option
@click.option(
    "--global", "global_", is_flag=True, help="Show the memories in every project. Not for a repository's notes."
)
def follow(work: Workspace, path: Path | None, tool: str | None, exclude: tuple[str, ...], global_: bool) -> Result:
    """Keep the store in step with a file or folder of notes.

    PATH is anything that `import` reads, and is never written. Editing a note there replaces its memory, and deleting
    one archives it. Patterns given with --exclude hold until you follow PATH again with others. With no argument,
    this lists what is followed.
    """
    if not (path or tool or global_ or exclude):
        found = following.followed_sources(work)
        return Result(lambda: {"sources": [each.to_json() for each in found]}, lambda: _show_sources(found))
    patterns = arguments.patterns(exclude) if exclude else None
    done = following.follow(work, _chosen(work, path, tool), to_global=global_, exclude=patterns)
    for problem in done.problems:
        terminal.complain("warning", str(problem))

    def show() -> None:
        counts = {"added": done.added, "replaced": done.replaced, "archived": done.archived}
        changes = ", ".join(f"{number:,} {label}" for label, number in counts.items() if number) or "nothing new"
        start = f"{'Following' if done.run else 'Already following'} {done.path}"
        say(styled(f"{start}: {views.count(done.notes, 'note')}, {changes}."), views.how_to_undo(done.run))

    return Result(done.to_json, show)


@command("unfollow", "unfollow .claude/memory", internal=True)
@click.argument("path", required=False, type=PATH)
@from_option
def unfollow(work: Workspace, path: Path | None, tool: str | None) -> Result:
    """Stop following a source. Its memories stay, as ordinary ones."""
    done = following.unfollow(work, _chosen(work, path, tool))
    said = f"No longer following {done.path}; kept {views.count(done.kept, 'memory', 'memories')}."
    return Result(done.to_json, lambda: say(styled(said), views.how_to_undo(done.run)))


@command("share", "share 3fa9", internal=True)
@id_argument
@click.option("--yes", is_flag=True, help="Share a global memory without asking first.")
def share(work: Workspace, id: str, yes: bool) -> Result:
    """Give a memory to the team, as a file in the repository.

    It becomes a topic file and a line of MEMORY.md in .claude/memory, and that folder is followed. Nothing is
    committed.
    """
    memory = work.find(id)
    sharing.check(work, memory)
    if memory.project is None:
        warning = sharing.global_warning(memory)
        if yes:
            work.notices.append(Notice("global_shared", warning))
        elif terminal.is_interactive() and not wants_json():
            views.body(memory)
            terminal.complain("warning", warning)
            yes = click.confirm("Share it?")
        if not yes:
            raise InputError("not_confirmed", f"{warning}; add --yes to share it")
    done = sharing.share(work, memory, even_global=yes)
    said = f"Wrote {done.path}; commit it for the team." if done.run else f"It is the repository's already: {done.path}"
    return Result(done.to_json, lambda: say(styled(said), views.how_to_undo(done.run)))


def _chosen(work: Workspace, path: Path | None, tool: str | None) -> Path:
    if bool(path) == bool(tool):
        raise click.UsageError("Give either PATH or --from.")
    return arguments.path(path) if path else auto_memory_folder(work.cwd)


def _show_sources(found: list[following.FollowedSource]) -> None:
    if not found:
        say("Nothing is followed. `exomemory follow PATH` starts.")
        return
    rows = [
        [
            project_name(each.project),
            f"{each.memories:,}",
            "; ".join([each.path, *(f"without {glob}" for glob in each.exclude), *each.trouble[:1]]),
        ]
        for each in found
    ]
    terminal.table(["PROJECT", "MEMORIES", "SOURCE"], rows)
