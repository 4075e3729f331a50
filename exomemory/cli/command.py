"""What every command shares: --json, examples in its help, an open store, and its warnings."""

import re
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from exomemory.api import Exomemory
from exomemory.cli import terminal
from exomemory.memory import Kind
from exomemory.sources.following.catch_up import catch_up
from exomemory.workspace import Workspace

Decorator = Callable[[Callable[..., Any]], Any]
KINDS = click.Choice([kind.value for kind in Kind], case_sensitive=False)
PATH = click.Path(path_type=Path, readable=False)  # the library explains an unreadable path better than click
exclude_option = click.option(
    "--exclude",
    metavar="GLOB",
    multiple=True,
    help="Skip files and folders with this name, or this path under PATH.",
)
from_option = click.option(
    "--from", "tool", type=click.Choice(["claude-code"]), help="This project's auto memory, instead of PATH."
)


class Result(NamedTuple):
    """What a command has to say, to a program and to a person."""

    json: Callable[[], dict[str, Any]]
    show: Callable[[], None]
    status: int = 0


class TextCommand(click.Command):
    """A command whose text may start with a dash (`- a bullet`, `--force`), if it is given as one argument."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name: p for p in self.get_params(ctx) if isinstance(p, click.Option) for name in p.opts}
        options, words, rest = [], [], iter(args)
        for arg in rest:
            if option := known.get(arg):
                options += (
                    [arg] if option.is_flag else [arg, *([value] if (value := next(rest, None)) is not None else [])]
                )
            elif arg.partition("=")[0] in known or re.fullmatch(r"-n\d+", arg) or _is_typo(arg, known):
                options.append(arg)
            else:
                words.append(arg)
        return super().parse_args(ctx, [*options, "--", *words] if len(words) == 1 else args)


def _is_typo(arg: str, options: Iterable[str]) -> bool:
    if not re.fullmatch(r"--[\w-]+", arg):
        return False
    from difflib import get_close_matches

    return bool(get_close_matches(arg, options, cutoff=0.85))


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  exomemory {line}" for line in lines)


def command(name: str, *usages: str, cls: type[click.Command] = click.Command, internal: bool = False) -> Decorator:
    """Makes a command of a function that takes an Exomemory and its options, and returns a Result.

    `usages` has the examples for its help. With `internal` it takes a Workspace instead, for what the public API
    does not offer.
    """

    def decorate(function: Callable[..., Result]) -> click.Command:
        @wraps(function)
        def run(as_json: bool, **options: Any) -> int:
            progress = terminal.progress
            with Workspace(progress=progress).once() if internal else Exomemory(progress=progress) as memory:
                if isinstance(memory, Workspace):
                    catch_up(memory)
                result = function(memory, **options)
            for notice in memory.warnings:
                terminal.complain("warning", notice.message)
            if as_json:
                terminal.print_json(result.json() | {"warnings": [notice._asdict() for notice in memory.warnings]})
            else:
                result.show()
            return result.status

        made = click.command(name, cls=cls, epilog=examples(*usages))(run)
        made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON value."))
        return made

    return decorate


def wants_json() -> bool:
    return bool(click.get_current_context().params["as_json"])


def _complete_id(ctx: click.Context, param: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    from exomemory.errors import ExomemoryError
    from exomemory.text.normalise import printable

    try:
        with Exomemory() as memory:
            found = memory.list(archived=ctx.info_name in ("restore", "show", "erase"))
    except ExomemoryError:
        return []
    return [CompletionItem(each.id, help=printable(each.title)) for each in found if each.id.startswith(typed)]


id_argument = click.argument("id", shell_complete=_complete_id)
