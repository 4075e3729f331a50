"""The commands that read and write other files."""

from pathlib import Path
from typing import Any

import click

from exomemory.api import Exomemory
from exomemory.claude_code import auto_memory_folder
from exomemory.cli import terminal, views
from exomemory.cli.command import PATH, Result, command, exclude_option, from_option
from exomemory.cli.everyday import filters
from exomemory.errors import InputError
from exomemory.sources import importing


@command("import", "import --from claude-code", "import CLAUDE.md --dry-run", "import notes.jsonl")
@click.argument("path", required=False, type=PATH)
@from_option
@exclude_option
@click.option("--global", "global_", is_flag=True, help="Show the memories in every project.")
@click.option("--dry-run", is_flag=True, help="Only count what would be added.")
def import_(
    memory: Exomemory, path: Path | None, tool: str | None, exclude: tuple[str, ...], global_: bool, dry_run: bool
) -> Result:
    """Add memories from a file or folder. Doing so again adds no copies.

    PATH may be a Claude Code auto-memory folder, a Markdown file or a folder of them, a Cline memory bank, the MCP
    memory server's file, JSON Lines or another store. If a file has changed since it was imported, a changed topic
    file replaces its memory, and lines that have left are proposed for retirement.
    """
    if bool(path) == bool(tool):
        raise click.UsageError("Give either PATH or --from.")
    if path is None:
        path = auto_memory_folder(Path.cwd())
        if not path.is_dir():
            raise InputError("not_found", f"Claude Code has no auto memory for this project (looked for {path})")
    done = memory.import_from(path, dry_run=dry_run, global_=global_, exclude=exclude)
    for problem in done.problems:
        terminal.complain("warning", str(problem))

    def show() -> None:
        added = f"{'Would add' if dry_run else 'Added'} {views.count(done.added, 'memory', 'memories')}"
        problems = f", {views.count(len(done.problems), 'problem')}" if done.problems else ""
        undo = views.how_to_undo(done.run)
        replaced = f" and {'replace' if dry_run else 'replaced'} {done.replaced:,}" if done.replaced else ""
        updated = f" ({done.updated:,} with new context)" if done.updated else ""
        terminal.say(f"{added}{replaced}; {done.duplicates:,} already known{updated}{problems}.", undo)
        if done.proposals:
            gone = views.count(
                len(done.proposals), "memory is no longer in its file", "memories are no longer in their files"
            )
            terminal.say(f"{gone}." if dry_run else f"{gone}. To retire or keep: exomemory review")

    return Result(done.to_json, show)


@command("export", "export backup.jsonl", "export notes --active", "export shop.jsonl --project shop")
@click.argument("path", type=PATH)
@click.option("--active", is_flag=True, help="Leave out the archive.")
@filters
def export(memory: Exomemory, path: Path, active: bool, archived: bool, all_projects: bool, **only: Any) -> Result:
    """Write memories as JSON Lines or a folder of notes.

    A PATH that ends in .jsonl gets JSON Lines. Any other becomes a folder of Markdown notes with frontmatter.
    The filters are those of `list`, but every project and the archive are included without being asked for.
    """
    if active and archived:
        raise click.UsageError("Give either --active or --archived.")
    written = memory.export(path, archived=not active, **only)
    said = f"Wrote {views.count(written, 'memory', 'memories')} to {path}."
    return Result(lambda: {"exported": written, "path": str(path)}, lambda: terminal.say(terminal.styled(said)))


@command("classify", "classify notes.jsonl")
@click.argument("file", type=PATH)
def classify(memory: Exomemory, file: Path) -> Result:
    """Give each note's kind and importance, storing nothing.

    FILE is JSON Lines with a `text` in each record.
    """
    texts = importing.read_texts(file)
    results = memory.classify(texts)

    def show() -> None:
        rows = [
            [r.kind.value, str(r.importance), r.judged_by.value, text] for r, text in zip(results, texts, strict=True)
        ]
        terminal.table(["KIND", "IMP", "BY", "TEXT"], rows)

    return Result(lambda: {"results": [result.to_json() for result in results]}, show)
