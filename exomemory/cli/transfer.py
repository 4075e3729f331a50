"""The commands that bring memories in and take them out: files, past conversations and other machines."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exomemory.api import Exomemory
from exomemory.changes import Report
from exomemory.claude_code import auto_memory_folder
from exomemory.cli import terminal, views
from exomemory.cli.command import PATH, Result, command, exclude_option, from_option
from exomemory.cli.everyday import filters
from exomemory.errors import InputError
from exomemory.sources import importing

if TYPE_CHECKING:
    from exomemory.sync.operation import Synced


@command("import", "import --from claude-code", "import CLAUDE.md --dry-run", "import notes.jsonl")
@click.argument("path", required=False, type=PATH)
@from_option
@exclude_option
@click.option("--global", "global_", is_flag=True, help="Show the memories in every project.")
@click.option("--dry-run", is_flag=True, help="Only count what would be added.")
def import_(
    memory: Exomemory, path: Path | None, tool: str | None, exclude: tuple[str, ...], global_: bool, dry_run: bool
) -> Result:
    """Add memories from a file or folder.

    Importing it again adds no copies. PATH may be a Claude Code auto-memory folder, a Markdown file or a folder of
    them, a Cline memory bank, the MCP memory server's file, JSON Lines or another store. If a file has changed since it
    was imported, a changed topic file replaces its memory, and lines that have left are proposed for retirement.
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


@command("learn", "learn --estimate", "learn", "learn ~/old-transcripts --dry-run")
@click.argument("path", required=False, type=PATH)
@click.option("--dry-run", is_flag=True, help="Show what would be learned. A real run reuses the answers.")
@click.option("--estimate", is_flag=True, help="Only say how much there is to read. Nothing is sent.")
def learn(memory: Exomemory, path: Path | None, dry_run: bool, estimate: bool) -> Result:
    """Learn what you said in past conversations with Claude Code.

    It reads this project's transcripts, or the file or folder at PATH as this project's, and goes on from where it
    stopped. Each memory keeps the words of yours that it comes from. With no API key, it only proposes.
    """
    report = memory.learn(path, dry_run=dry_run, estimate=estimate)
    return Result(report.to_json, lambda: _show_learned(report, preview=dry_run or estimate))


def _show_learned(report: Report, *, preview: bool) -> None:
    if report.changes or report.proposals or report.rejected or report.calls:
        accept = "run without --dry-run, then exomemory review" if preview else "exomemory review"
        views.report(report, preview="This was a preview: nothing was written.", accept=accept)
    elif not report.pending and not report.warnings:
        terminal.say("There is nothing new to read.")
    if report.pending:
        size = f"{views.count(report.pages, 'page')} of about {report.tokens:,} tokens in all"
        terminal.say(f"Claude has yet to read {views.count(report.pending, 'passage')}: {size}.")
        if not report.calls:
            terminal.say("With no API key, run /exomemory:learn in Claude Code. It finds far more than the rules do.")


@command("sync", "sync git@example.com:me/memory.git", "sync")
@click.argument("url", required=False)
def sync(memory: Exomemory, url: str | None) -> Result:
    """Keep the store the same on several machines, through git.

    It commits, merges and pushes. The first time on each machine, give the URL of a private repository. Memories are
    merged one by one. Where both machines reworded one, both wordings are kept and you are told.
    """
    synced = memory.sync(url, interactive=sys.stdin.isatty() and sys.stderr.isatty())
    return Result(synced.to_json, lambda: _show_synced(synced))


def _show_synced(synced: "Synced") -> None:
    counts = {"new": synced.added, "changed": synced.updated, "removed": synced.removed}
    received = ", ".join(f"{len(ids)} {label}" for label, ids in counts.items() if ids)
    terminal.say(
        terminal.styled(f"In step with {synced.remote}."),
        f"Received {received}." if received else "No memory changed here.",
        "Sent this machine's changes." if synced.pushed else "",
    )
