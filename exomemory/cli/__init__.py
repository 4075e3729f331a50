"""The command line: a thin door onto the facade."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from exomemory import __version__
from exomemory.cli import terminal
from exomemory.errors import ExomemoryError, file_error

# Each command's module is imported only when it runs.
_SECTIONS = {
    "Every day": {"remember": "everyday", "recall": "everyday", "list": "everyday", "show": "everyday"},
    "One memory": dict.fromkeys(("edit", "pin", "unpin", "move", "forget", "restore", "erase"), "curate"),
    "What Claude is given": {"log": "given", "why": "given", "replay": "replay"}
    | dict.fromkeys(("mute", "unmute", "triggers"), "curate"),
    "Upkeep": dict.fromkeys(("maintain", "consolidate", "review", "history", "undo"), "upkeep"),
    "In and out": dict.fromkeys(("import", "export", "classify"), "transfer") | {"learn": "learn", "sync": "sync"},
    "With other files": dict.fromkeys(("follow", "unfollow", "share"), "following"),
    "Health": dict.fromkeys(("status", "doctor", "report"), "health") | {"project": "projects"},
    "Set-up": dict.fromkeys(("init", "demo", "completion", "mcp", "hook"), "setup")
    | dict.fromkeys(("off", "on", "background"), "switch"),
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"exomemory.cli.{_MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:12}", each.get_short_help_str(64)) for each in commands])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="exomemory")
def exomemory() -> None:
    """Long-term memory for Claude Code, in Japanese and English.

    Try `exomemory demo`. Each command has examples in its --help, and takes --json.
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
