"""The commands that show how a store is doing."""

from pathlib import Path

import click

from exomemory.cli.command import Result, command
from exomemory.cli.terminal import say, styled
from exomemory.service.facade import Exomemory


@command("status", "status", "status --json")
def status(memory: Exomemory) -> Result:
    """Show the memories, judge, spend and maintenance at a glance."""
    from exomemory.service.status import status

    with memory._operation() as work:
        state = status(work)
    return Result(lambda: state, lambda: say(styled("\n".join(f"{key}: {value}" for key, value in state.items()))))


@command("doctor", "doctor", "doctor --fix")
@click.option("--fix", is_flag=True, help="Mend what is safe to mend.")
def doctor(memory: Exomemory, fix: bool) -> Result:
    """Check the store, index, settings and plugin; name each cure."""
    from exomemory.service.doctor import examine

    with memory._operation() as work:
        found = examine(work, fix=fix)
    return Result(
        lambda: {"ok": not found, "findings": [each._asdict() for each in found]},
        lambda: say(styled("\n".join(f"{each.message}: {each.cure}" for each in found) or "All is well.")),
    )


@command("report", "report", "report --out ~/memory.html")
@click.option("--out", type=click.Path(path_type=Path), default="exomemory-report.html", help="Write the page here.")
def report(memory: Exomemory, out: Path) -> Result:
    """Write one HTML page for browsing memories and runs."""
    from exomemory.cli.report import render
    from exomemory.service.output import write_file

    with memory._operation() as work:
        write_file(out, render(work))
    return Result(lambda: {"path": str(out.absolute())}, lambda: say("Wrote", styled(out)))
