"""The command line. Each command reads its options, calls one operation and shows the result.

Start with `everyday`. There is one such module for each section of `--help`. They share `command` (the decorator that
opens the store and adds --json), `views` (memories and reports as text) and `terminal`.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from exomemory import __version__
from exomemory.cli import terminal
from exomemory.errors import ExomemoryError, file_error

# Each section of --help: its module, and the commands in it. A module is imported only when one of them runs.
_SECTIONS = {
    "Every day": ("everyday", "remember recall list show"),
    "One memory": ("curate", "edit pin unpin mute unmute triggers move forget restore erase"),
    "What Claude is given": ("delivery", "log why replay"),
    "Upkeep": ("upkeep", "maintain consolidate review history undo"),
    "In and out": ("transfer", "import export classify learn sync"),
    "Following files": ("following", "follow unfollow share"),
    "Health": ("health", "status doctor report project"),
    "Set-up": ("setup", "init demo off on background completion mcp hook"),
}
_MODULES = {name: module for module, names in _SECTIONS.values() for name in names.split()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"exomemory.cli.{_MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, (_, names) in _SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names.split()))
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:12}", each.get_short_help_str(64)) for each in commands])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="exomemory")
def exomemory() -> None:
    """Long-term memory for Claude Code, in Japanese and English.

    Try `exomemory demo`. Each command has examples in its --help. Add --json for output that a program can read.
    """


def main(args: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    terminal.prepare()
    try:
        status = exomemory.main(list(args), prog_name="exomemory", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        path = error.ctx.command_path if isinstance(error, click.UsageError) and error.ctx else "exomemory"
        return _fail(args, "bad_usage", f"{error.format_message()} (see `{path} --help`)", 2)
    except click.Abort:
        return _fail(args, "interrupted", "interrupted", 130)
    except ExomemoryError as error:
        return _fail(args, error.code, error.message, error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as cause:
        failure = file_error("use", cause.filename or "a file", cause)
        return _fail(args, failure.code, failure.message, 1)
    return status if isinstance(status, int) else 0


def _fail(args: Sequence[str], code: str, message: str, status: int) -> int:
    if "--json" in args:
        terminal.print_json({"error": {"code": code, "message": message}})
    terminal.complain("error", message)
    return status
