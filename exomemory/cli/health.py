"""The commands that show how a store is doing, and which project a folder belongs to."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import click

from exomemory import arguments
from exomemory.api import Exomemory
from exomemory.cli.command import Result, command
from exomemory.cli.delivery import totals_in_words
from exomemory.cli.terminal import say, styled
from exomemory.cli.views import count, project_name, when
from exomemory.delivery.log import Totals
from exomemory.store import switches
from exomemory.text.normalise import one_line
from exomemory.workspace import Workspace

if TYPE_CHECKING:
    from exomemory.doctor.operation import Diagnosis
    from exomemory.operations.projects import Identity

# Not the current folder, which is usually a repository: the report holds every project's memories.
_REPORT = "~/exomemory-report.html"
_SHOWN_ALIKE = 20  # findings with the same cure; --json has the rest
_COLOURS = {"problem": "red", "note": "yellow", "fixed": "green"}

_KNOWN_BY = {
    "remote": "its git remote",
    "commit": "its first commit, since it has no remote",
    "path": "its path, since it has no remote or first commit of its own",
    "link": "a link, since this folder is in no repository",
}


@command("status", "status", "status --json", internal=True)
def status(work: Workspace) -> Result:
    """Show the memories, judge, spend and maintenance at a glance."""
    from exomemory.doctor.status import status

    state = status(work)
    return Result(lambda: state, lambda: _show_status(state))


def _show_status(state: dict[str, Any]) -> None:
    memories, judge, spend, upkeep = (state[name] for name in ("memories", "judge", "spend", "maintenance"))
    _row("Store", state["home"] + ("" if state["exists"] else " (not created yet)"))
    _row(
        "Project",
        project_name(state["project"])
        if state["project"]
        else "none: outside a repository, only global memories are seen",
    )
    if state["off"]:
        until = f"while {switches.VARIABLE} is set" if switches.off_for_process() else "until `exomemory on`"
        _row("", f"memory is OFF here: no briefing, recall or saving {until}", alarm=True)
    _row(
        "Memories", f"{memories['active']:,} active ({memories['here']:,} seen here), {memories['archived']:,} archived"
    )
    _row("", ", ".join(f"{kind} {number:,}" for kind, number in memories["by_kind"].items()))

    for at, source in enumerate(state["followed"]):
        held = f"{count(source['memories'], 'memory', 'memories')}, {project_name(source['project'])}"
        said = "; ".join([f"{source['path']} ({held})", *source["trouble"][:1]])
        _row("" if at else "Following", said, alarm=bool(source["trouble"]))

    through = f" ({judge['provider']})" if judge["provider"] else ""
    _row("Judge", f"{judge['name']}{through}: {judge['reason']}")
    if judge["offer"]:
        _row("", judge["offer"]["message"])
    if judge["name"] == "claude" or judge["last_success"] or judge["last_failure"]:
        _row("", f"Claude's last success: {when(judge['last_success'])}")
    if failure := judge["last_failure"]:
        label = "Claude is FAILING; the last failure" if judge["failing"] else "Claude's last failure"
        _row("", f"{label}: {when(failure['time'])}, {failure['message']}", alarm=judge["failing"])
    show_background(state["background"])
    money = f"${spend['today_usd']:.4f} of ${spend['budget_usd']:g} today, in {count(spend['today_calls'], 'call')}"
    _row("Spend", money, alarm=0 < spend["budget_usd"] <= spend["today_usd"])
    if spend["total_calls"]:
        _row("", f"{count(spend['total_calls'], 'call')} on record, the last at {when(spend['last_call'])}")
    if state["batches"]:
        _row("", f"{count(state['batches'], 'batch', 'batches')} to collect: run `consolidate --batch` again")

    next_run = "due now: exomemory maintain" if upkeep["due"] else upkeep["next"] or "once there is a store"
    _row("Maintenance", f"last {when(upkeep['last'])}; next {next_run.partition('T')[0]}", alarm=upkeep["due"])
    if background := upkeep["unattended"]:
        outcome = background["error"] or f"{count(background['pending'] or 0, 'question')} left for Claude"
        _row("", f"in the background at {when(background['time'])}: {outcome}", alarm=bool(background["error"]))
    _row("Proposals", f"{state['proposals']:,} waiting: exomemory review" if state["proposals"] else "none waiting")

    _row("This week", totals_in_words(Totals(**state["week"])) if state["week"] else "not known: the log is off")
    if briefing := state["hooks"]["briefing"]:
        shown = f"{count(len(briefing['shown']), 'memory', 'memories')} shown, {briefing['left_out']:,} left out"
        _row("Hooks", f"last briefing {when(briefing['time'])}: {shown}")
    else:
        _row("Hooks", "no briefing on record")
    if error := state["hooks"]["last_error"]:
        _row("", f"last error: {when(error['time'])}, {error['hook']}: {error['message']}", alarm=True)


def show_background(state: dict[str, Any]) -> None:
    doing = "off" if not state["on"] else "on" if state["state"] == "working" else "on, idle"
    _row("Background", f"{doing}: {state['reason']}")
    if not state["on"] and state["last_trouble"]:  # it may have run with the consent of another process
        _row("", f"it last stopped at {when(state['last_active'])}: {state['last_trouble']['message']}")
    if state["on"] or state["today_calls"]:
        picks = f"{state['today_picks']:,} and {state['today_pick_tokens']:,} of them for picks"
        used = f"{count(state['today_calls'], 'call')} and {state['today_tokens']:,} tokens today"
        _row("", f"{used}, {picks}" if state["today_picks"] else used + "; picks are off" * (not state["picks"]))


def _row(label: str, text: str, *, alarm: bool = False) -> None:
    say(styled(f"{label:12}", bold=True), styled(one_line(text), **({"fg": "red"} if alarm else {})))


@command("doctor", "doctor", "doctor --fix", internal=True)
@click.option("--fix", is_flag=True, help="Fix the problems that are safe to fix.")
def doctor(work: Workspace, fix: bool) -> Result:
    """Find problems in the store, index, settings and plugin.

    It says how to fix each. The exit status is 0 whatever it finds. With --json, `ok` says whether all is well.
    """
    from exomemory.doctor.operation import examine

    diagnosis = examine(work, fix=fix)
    return Result(diagnosis.to_json, lambda: _show_diagnosis(diagnosis))


def _show_diagnosis(diagnosis: "Diagnosis") -> None:
    record = diagnosis.to_json()
    groups = defaultdict(list)
    for finding in [*(mended | {"level": "fixed", "cure": ""} for mended in record["fixed"]), *record["findings"]]:
        groups[finding["level"], finding["cure"]].append(finding)
    for (level, cure), alike in groups.items():
        for finding in alike[:_SHOWN_ALIKE]:
            place = "".join(f"{finding[name]}:" for name in ("file", "line") if finding[name])
            label = styled(f"{level:7}", fg=_COLOURS[level])
            say(label, place and styled(place, bold=True), styled(one_line(finding["message"])))
        if more := alike[_SHOWN_ALIKE:]:
            say(f"{'':7} and {len(more):,} more; --json lists them all")
        if cure:
            say(f"{'':7}", styled(f"Cure: {cure}."))
        say()
    problems = [finding for finding in diagnosis.findings if finding.level == "problem"]
    mendable = sum(finding.mend is not None for finding in problems)
    say(styled(f"Checked: {', '.join(diagnosis.checked)}.", dim=True))
    verdict = count(len(problems), "problem") if problems else "No problems"
    say(styled(f"{verdict}; --fix mends {mendable:,}." if mendable else f"{verdict}.", bold=True))


@command("report", "report", "report --out memory.html", internal=True)
@click.option("--out", metavar="FILE", default=_REPORT, show_default=True, help="Write the page here.")
def report(work: Workspace, out: str) -> Result:
    """Write one HTML page for browsing memories and runs.

    It holds every project's memories, with secrets masked, and loads nothing from anywhere.
    """
    from exomemory.report import write

    target = arguments.path(out)
    number = write(work, target)
    told = f"Wrote {count(number, 'memory', 'memories')} to {target}\nOpen it in a browser: {target.as_uri()}"
    return Result(lambda: {"path": str(target), "memories": number}, lambda: say(styled(told)))


@command("project", "project", "project --link ../upstream", "project --unlink github.com/acme/starter")
@click.option("--link", metavar="OTHER", help="Treat this and OTHER as one project, with the same memories.")
@click.option("--unlink", metavar="OTHER", help="Keep OTHER's memories apart, and stop suggesting the link.")
def project(memory: Exomemory, link: str | None, unlink: str | None) -> Result:
    """Show which project this is, or link it to another place.

    OTHER is a folder, a remote's URL or a project's id. Link a fork, a submodule or a folder without git. No memory
    changes, and sync carries the link to your other machines.
    """
    if link is not None and unlink is not None:
        raise click.UsageError("give --link or --unlink, not both")
    if link is not None:
        found = memory.link_project(link)
    else:
        found = memory.project() if unlink is None else memory.unlink_project(unlink)
    return Result(found.to_json, lambda: _show_project(found))


def _show_project(found: "Identity") -> None:
    if found.basis:
        say(styled(found.name, bold=True), styled(f"in {found.root} is known by {_KNOWN_BY[found.basis]}."))
    else:
        say("This folder is in no repository, so only global memories are seen and saved here.")
    for each, number in found.ids.items():
        if number or each == found.id:
            say(f"{number:7,}", styled(f"under {each}"), "(new memories go here)" * (each == found.id))
    for other in found.probably:
        say(styled(f"{other.message}; {other.cure}.", fg="yellow"))
