"""The commands that tidy memories, and take tidying back."""

import shlex
from pathlib import Path

import click

from exomemory.api import Exomemory
from exomemory.changes import Change, Report
from exomemory.cli import terminal, views
from exomemory.cli.command import PATH, Result, command, wants_json


@command("maintain", "maintain --dry-run", "maintain")
@click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")
def maintain(memory: Exomemory, dry_run: bool) -> Result:
    """Tidy the store: label, merge, shorten and expire memories.

    It also turns episodes that keep being recalled into knowledge, and repairs MEMORY.md. One `undo` reverses it.
    """
    report = memory.maintain(dry_run=dry_run)

    def show() -> None:
        _findings(report)
        views.report(report, preview="This was a dry run: nothing was written.")
        _pending(report, "/exomemory:memory-maintenance")
        _not_merged(memory)

    return Result(report.to_json, show)


def _findings(report: Report) -> None:
    if report.findings:
        terminal.say(terminal.styled("Worth a look; nothing changes these for you:", bold=True))
        for finding in report.findings:
            terminal.say(terminal.styled(finding.code, fg="yellow"), terminal.styled(finding.message))
        terminal.say()


def _pending(report: Report, skill: str) -> None:
    """How to get Claude's judgement, where only the rules have looked."""
    if report.pages:
        terminal.say(f"Claude would need {views.count(report.pages, 'page')}, about {report.tokens:,} tokens.")
    if not report.calls and (report.pending or not report.changes):
        terminal.say(terminal.styled(f"For Claude's judgement with no API key, run {skill} in Claude Code."))


def _not_merged(memory: Exomemory) -> None:
    if paths := [source.path for source in memory.followed() if source.memories > 1]:
        terminal.say("Followed notes are merged only in their own files:")
        for path in paths:
            terminal.say(terminal.styled(f"  exomemory consolidate {shlex.quote(path)}"))


@command(
    "consolidate",
    "consolidate CLAUDE.md",
    "consolidate notes.jsonl --out tidy.jsonl",
    "consolidate memory-bank --apply --batch",
)
@click.argument("path", required=False, type=PATH)
@click.option("--apply", is_flag=True, help="Change the input in place. `undo` reverses it.")
@click.option("--out", type=click.Path(path_type=Path), help="Write the result here, in the input's format.")
@click.option("--batch", is_flag=True, help="Use the Message Batches API: half the price, up to a day.")
@click.option("--accept", multiple=True, metavar="ID", help="Accept a proposal that a preview showed. May be repeated.")
def consolidate(
    memory: Exomemory, path: Path | None, apply: bool, out: Path | None, batch: bool, accept: tuple[str, ...]
) -> Result:
    """Merge redundant memories, in the store or in other files.

    PATH is anything that `import` reads. With neither --apply nor --out, this is a preview, and applying it
    afterwards costs no second call.
    """
    report = memory.consolidate(path, apply=apply, out=out, batch=batch, accept=accept)

    def show() -> None:
        preview = "" if out or apply else "This was a preview: add --apply or --out to write it."
        _findings(report)
        views.report(report, preview=preview, accept="exomemory review" if apply else "run again with --accept ID")
        _pending(report, f"/exomemory:consolidate {path}" if path else "/exomemory:memory-maintenance")
        if not path:
            _not_merged(memory)
        if out:
            terminal.say("Wrote", terminal.styled(out))

    return Result(report.to_json, show)


@command("review", "review", "review --accept 1a2b --reject 9f8e", 'review --edit 1a2b "The merged text"')
@click.option("--accept", multiple=True, metavar="ID", help="Make this change. May be repeated.")
@click.option("--reject", multiple=True, metavar="ID", help="Never make this change. May be repeated.")
@click.option("--edit", multiple=True, nargs=2, metavar="ID TEXT", help="Make this change with your own text.")
@click.option("--accept-all", is_flag=True, help="Accept every proposal not otherwise named.")
@click.option("--reject-all", is_flag=True, help="Reject every proposal not otherwise named.")
def review(
    memory: Exomemory,
    accept: tuple[str, ...],
    reject: tuple[str, ...],
    edit: tuple[tuple[str, str], ...],
    accept_all: bool,
    reject_all: bool,
) -> Result:
    """Accept, reject or edit the proposals that wait for you.

    In a terminal it asks about each in turn. Otherwise, with no option, it lists them.
    """
    if accept_all and reject_all:
        raise click.UsageError("Give only one of --accept-all and --reject-all.")
    named = (*accept, *reject, *dict(edit))
    if accept_all or reject_all:
        rest = tuple(change.id for change in memory.review().proposals if not change.id.startswith(named))
        accept, reject = accept + rest * accept_all, reject + rest * reject_all
    elif not named and terminal.is_interactive() and not wants_json():
        return _ask_about_each(memory)
    report = memory.review(accept=accept, reject=reject, edit=dict(edit))
    return Result(report.to_json, lambda: views.report(report, accept="exomemory review --accept ID"))


def _ask_about_each(memory: Exomemory) -> Result:
    """Each decision is committed at once, so that stopping halfway loses none."""
    report = memory.review()
    skipped: set[str] = set()
    while waiting := [change for change in report.proposals if change.id not in skipped]:
        views.change(waiting[0])
        question = f"({len(waiting)} left) accept, reject, edit, skip or quit"
        answer = click.prompt(question, type=click.Choice(list("aresq")), default="s")
        if answer == "q":
            break
        skipped.add(waiting[0].id)
        if answer != "s":
            report = _decide(memory, waiting[0], answer)
            unmade = "It will not return." if answer == "r" else "Not done: its memories have changed."
            terminal.say(f"Done. {views.how_to_undo(report.run)}" if report.run else unmade)
        terminal.say()
    left = views.count(len(report.proposals), "proposal")
    return Result(report.to_json, lambda: terminal.say(f"{left} waiting."))


def _decide(memory: Exomemory, change: Change, answer: str) -> Report:
    if answer != "e":
        return memory.review(accept=[change.id]) if answer == "a" else memory.review(reject=[change.id])
    with terminal.edited(change.after[-1].text) as text:
        return memory.review(edit={change.id: text})


@command("history", "history", "history r12")
@click.argument("run", required=False)
@click.option("-n", "--limit", type=click.IntRange(1), help="The most runs to show.")
def history(memory: Exomemory, run: str | None, limit: int | None) -> Result:
    """List the runs that changed something, or show one of them."""
    runs = [
        each for each in memory.history(limit=None if run else limit) if run is None or run in (each.id, each.id[1:])
    ]
    if run and not runs:
        raise click.BadParameter(f"no run has the id {run!r}.", param_hint="RUN")

    def show() -> None:
        rows = [
            [
                *(each.id, views.when(each.time), f"{each.command} {each.undoes or ''}"),
                ", ".join(f"{number} {op}" for op, number in each.counts.items()) + " (undone)" * each.undone,
            ]
            for each in runs
        ]
        if rows:
            terminal.table(["RUN", "TIME", "COMMAND", "CHANGES"], rows)
        else:
            terminal.say("No runs yet.")
        for change in runs[0].changes if run else ():
            terminal.say()
            views.change(change)

    return Result(lambda: {"runs": [each.to_json() for each in runs]}, show)


@command("undo", "undo", "undo r12")
@click.argument("run", required=False)
def undo(memory: Exomemory, run: str | None) -> Result:
    """Reverse a run, keeping what was changed after it.

    By default that is the latest run that has not been undone. Recalls, syncs and updates from followed files are
    undone only by their id.
    """
    report = memory.undo(run)
    return Result(report.to_json, lambda: views.report(report))
