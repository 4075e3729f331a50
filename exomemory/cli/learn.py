"""The command that learns from past conversations."""

from pathlib import Path

import click

from exomemory.api import Exomemory
from exomemory.changes import Report
from exomemory.cli import terminal, views
from exomemory.cli.command import PATH, Result, command


@command("learn", "learn --estimate", "learn", "learn ~/old-transcripts --dry-run")
@click.argument("path", required=False, type=PATH)
@click.option(
    "--dry-run", is_flag=True, help="Show what would be learned. Learning it afterwards costs no second call."
)
@click.option("--estimate", is_flag=True, help="Only say how much there is to read. Nothing is sent.")
def learn(memory: Exomemory, path: Path | None, dry_run: bool, estimate: bool) -> Result:
    """Learn what you said in past conversations with Claude Code.

    It reads this project's transcripts, or the file or folder at PATH as this project's, and goes on from where it
    stopped. Each memory keeps the words of yours that it comes from. With no API key, it only proposes.
    """
    report = memory.learn(path, dry_run=dry_run, estimate=estimate)
    return Result(report.to_json, lambda: _show(report, preview=dry_run or estimate))


def _show(report: Report, *, preview: bool) -> None:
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
