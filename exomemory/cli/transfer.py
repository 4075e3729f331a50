"""The commands that read and write other files."""

from pathlib import Path

import click

from exomemory.cli import terminal, views
from exomemory.cli.command import Result, command
from exomemory.errors import InputError
from exomemory.service import intake
from exomemory.service.facade import Exomemory

_PATH = click.Path(path_type=Path, readable=False)  # the library has better words for a path that cannot be read


@command("import", "import --from claude-code", "import CLAUDE.md --dry-run", "import notes.jsonl")
@click.argument("path", required=False, type=_PATH)
@click.option("--from", "tool", type=click.Choice(["claude-code"]), help="This project's auto memory, instead of PATH.")
@click.option("--global", "global_", is_flag=True, help="Show the memories in every project.")
@click.option("--dry-run", is_flag=True, help="Only count what would be added.")
def import_(memory: Exomemory, path: Path | None, tool: str | None, global_: bool, dry_run: bool) -> Result:
    """Add memories from a file or folder. Twice adds nothing.

    PATH may be a Claude Code auto-memory folder, a Markdown file, a Cline memory bank, a folder of notes with
    frontmatter, the MCP memory server's file, JSON Lines or another store.
    """
    if bool(path) == bool(tool):
        raise click.UsageError("Give either PATH or --from.")
    if path is None:
        path = intake.auto_memory(Path.cwd())
        if not path.is_dir():
            raise InputError("not_found", f"Claude Code has no auto memory for this project (looked for {path})")
    done = memory.import_from(path, dry_run=dry_run, global_=global_)
    for problem in done.problems:
        terminal.complain("warning", str(problem))

    def show() -> None:
        added = f"{'Would add' if dry_run else 'Added'} {views.count(done.added, 'memory', 'memories')}"
        problems = f", {views.count(len(done.problems), 'problem')}" if done.problems else ""
        undo = f"To undo it: exomemory undo {done.run}" if done.run else ""
        terminal.say(f"{added}; {done.duplicates:,} already known{problems}.", undo)

    return Result(done.to_json, show)


@command("export", "export backup.jsonl", "export notes --active")
@click.argument("path", type=_PATH)
@click.option("--active", is_flag=True, help="Leave out the archive.")
def export(memory: Exomemory, path: Path, active: bool) -> Result:
    """Write all memories as JSON Lines or a folder of notes.

    A PATH that ends in .jsonl gets JSON Lines. Any other becomes a folder of Markdown notes with frontmatter.
    """
    written = memory.export(path, archived=not active)
    said = f"Wrote {views.count(written, 'memory', 'memories')} to {path}."
    return Result(lambda: {"exported": written, "path": str(path)}, lambda: terminal.say(terminal.styled(said)))


@command("classify", "classify notes.jsonl")
@click.argument("file", type=_PATH)
def classify(memory: Exomemory, file: Path) -> Result:
    """Give each note's kind and importance, storing nothing.

    FILE is JSON Lines with a `text` in each record.
    """
    texts = intake.read_texts(file)
    results = memory.classify(texts)

    def show() -> None:
        rows = [
            [r.kind.value, str(r.importance), r.judged_by.value, text] for r, text in zip(results, texts, strict=True)
        ]
        terminal.table(["KIND", "IMP", "BY", "TEXT"], rows)

    return Result(lambda: {"results": [result.to_json() for result in results]}, show)
