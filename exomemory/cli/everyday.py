"""The commands for saving and reading."""

from collections.abc import Callable
from typing import Any

import click

from exomemory import config
from exomemory.api import Exomemory
from exomemory.cli import views
from exomemory.cli.command import KINDS, Result, TextCommand, command, id_argument
from exomemory.cli.terminal import read_stdin, say, styled, table
from exomemory.cli.views import project_name
from exomemory.limits import NOTE_CHARS
from exomemory.memory import Memory
from exomemory.operations.lookup import lineage
from exomemory.recall.rendering import caveats
from exomemory.text.normalise import clip, one_line
from exomemory.workspace import Workspace

_BYTES_PER_CHARACTER = 4  # at most, in any encoding


def _gist(memory: Memory) -> str:
    """The title. An imported bullet's title is only the heading above it, so there the text is added."""
    label = memory.title.rstrip(":：")
    return memory.title if memory.content == memory.text else clip(f"{label}: {memory.text[:200]}", 100)


def filters(function: Callable[..., Result]) -> Callable[..., Result]:
    for option in (
        click.option("--until", metavar="DATE", help="Only memories of this date or earlier."),
        click.option("--since", metavar="DATE", help="Only memories of this date or later."),
        click.option("--project", metavar="NAME", help="Only projects whose id or folder holds NAME, or `global`."),
        click.option("--tag", metavar="TAG", help="Only memories with this tag."),
        click.option("--kind", type=KINDS, help="Only memories of this kind."),
        click.option("--all-projects", is_flag=True, help="Add the memories of other projects."),
        click.option("--archived", is_flag=True, help="Add the memories that are no longer active."),
    ):
        function = option(function)
    return function


@command(
    "remember",
    'remember "Migrations need the --lock-timeout flag"',
    'remember --kind preference --global "返答は日本語で、結論から書く"',
    'remember --replaces 3fa9 "CI runs on Node 22"',
    'remember --expires 2027-01-04 "Deploys are frozen over the holidays"',
    'remember --before-command "git stash" "Our worktrees share one stash list"',
    cls=TextCommand,
)
@click.argument("text", nargs=-1, required=True)
@click.option("--kind", type=KINDS, help="Its kind, if you would rather not leave that to the judge.")
@click.option("--importance", type=int, metavar="1-10", help="How much it would cost to forget.")
@click.option("--date", metavar="DATE", help="When it happened. Default: today.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="A tag. May be repeated.")
@click.option("--global", "global_", is_flag=True, help="Show it in every project.")
@click.option("--pin", is_flag=True, help="Never expire it, nor change it without consent.")
@click.option("--expires", metavar="DATE", help="The last day on which it holds. Maintenance then archives it.")
@click.option("--replaces", metavar="ID", help="The memory that this one makes out of date.")
@click.option("--before-command", multiple=True, metavar="WORDS", help="Stop Claude once before such a command.")
@click.option("--before-edit", multiple=True, metavar="GLOB", help="Stop Claude once before it edits such a file.")
def remember(memory: Exomemory, text: tuple[str, ...], **options: Any) -> Result:
    """Save a note. With - as TEXT, read it from standard input."""
    commands, paths = options.pop("before_command"), options.pop("before_edit")
    options["triggers"] = [*({"command": words} for words in commands), *({"path": glob} for glob in paths)]
    saved = memory.remember(
        read_stdin(NOTE_CHARS * _BYTES_PER_CHARACTER) if text == ("-",) else " ".join(text), **options
    )

    def show() -> None:
        say("Already known:" if saved.action == "duplicate" else "Saved", views.headline(saved.memory))
        views.triggers(saved.memory)
        if saved.replaced:
            say("It replaces", views.headline(saved.replaced))
            views.body(saved.replaced)

    return Result(saved.to_json, show)


@command("recall", 'recall "migration lock timeout"', "recall 先月の障害 --kind episode -n 3", cls=TextCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("-n", "--limit", default=10, show_default=True, help="The most results to show.")
@click.option("--no-touch", is_flag=True, help="Do not count this as a use of the memories.")
@filters
def recall(memory: Exomemory, query: tuple[str, ...], no_touch: bool, **options: Any) -> Result:
    """Search memories, in Japanese or English.

    The best match comes first, scored by Recency × Importance × Relevance.
    """
    hits = memory.recall(" ".join(query), touch=not no_touch, **options)

    def show() -> None:
        for hit in hits:
            say(views.headline(hit.memory))
            views.match(hit.memory, hit.passage)
            for notice in hit.warnings:
                say(styled(f"  ! {notice.message}", fg="yellow"))
            factors = f"recency {hit.recency:.2f} × importance {hit.importance:.2f} × relevance {hit.relevance:.2f}"
            say(styled(f"  {hit.score:.2f} = {factors}", dim=True))
        if not hits:
            say("Nothing matched.")

    return Result(lambda: {"results": [hit.to_json() for hit in hits]}, show)


@command("list", "list --kind decision --since 2026-01-01", "list --archived --all-projects")
@filters
def list_(memory: Exomemory, **options: Any) -> Result:
    """List this project's memories and the global ones."""
    found = memory.list(**options)

    def show() -> None:
        if not found:
            say("No memories here. `exomemory remember` saves one; --all-projects and --archived look further.")
            return
        today = config.now().date()
        rows = [
            [
                *(each.id, each.kind.value, str(each.date or ""), str(each.importance), str(each.refs)),
                project_name(each.project).rpartition("/")[2][:20],
                "".join(f"({caveat}) " for caveat in caveats(each, today)) + _gist(each),
            ]
            for each in found
        ]
        table(["ID", "KIND", "DATE", "IMP", "REFS", "PROJECT", "TITLE"], rows)

    return Result(lambda: {"memories": [each.to_json() for each in found]}, show)


@command("show", "show 3fa9", internal=True)
@id_argument
def show_(work: Workspace, id: str) -> Result:
    """Show one memory in full, and what it came from or became.

    The start of an id is enough.
    """
    found = work.find(id)
    family = work.reader.read(lambda index: lineage(index, found))

    def show() -> None:
        say(views.headline(found))
        views.body(found, whole=True)
        say()
        details = {"title": found.title, "summary": found.own_summary, "cues": " | ".join(found.cues)}
        details |= {"tags": ", ".join(found.tags), "last day": str(found.expires or "")}
        details |= {"you said": one_line(found.quote), "source": found.source or ""}
        used = f"{views.count(found.refs, 'time')}, last on {found.last_ref}" if found.refs else "never"
        for name, value in (details | {"recalled": used, "judged by": found.judged_by}).items():
            if value:
                say(styled(f"{name:10}", dim=True), styled(value))
        views.triggers(found)
        for title, relatives in (("It came from:", family.sources), ("It lives on in:", family.successors)):
            if relatives:
                say(f"\n{title}")
            for relative in relatives:
                say(views.headline(relative))
                views.body(relative)

    relatives = {name: [each.to_json() for each in members] for name, members in family._asdict().items()}
    return Result(lambda: {"memory": found.to_json(), "lineage": relatives}, show)
