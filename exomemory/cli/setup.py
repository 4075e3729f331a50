"""The commands for getting started, and for other programs to start."""

import click

from exomemory.api import Exomemory
from exomemory.cli import terminal
from exomemory.cli.command import Result, command, examples
from exomemory.delivery.moments import HOOKS


@command("init", "init")
def init(memory: Exomemory) -> Result:
    """Create the store, or what it lacks. Nothing is overwritten.

    The store is $EXOMEMORY_HOME, or else ~/.local/share/exomemory. The first `remember` creates it too.
    """
    home = memory.init()
    return Result(lambda: {"home": str(home)}, lambda: terminal.say("The store is ready at", terminal.styled(home)))


@command("demo", "demo")
def demo(memory: Exomemory) -> Result:
    """Remember, recall and maintain in a throw-away store."""
    from exomemory.cli import tour

    return Result(lambda: {"steps": tour.as_json()}, tour.show)


@command("completion", "completion bash >> ~/.bashrc", "completion fish > ~/.config/fish/completions/exomemory.fish")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(memory: Exomemory, shell: str) -> Result:
    """Print the script that completes commands and ids in a shell."""
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    root = click.get_current_context().find_root().command
    completer = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    script = completer(root, {}, "exomemory", "_EXOMEMORY_COMPLETE").source()
    return Result(lambda: {"script": script}, lambda: click.echo(script))


@click.command("mcp", epilog=examples("mcp"))
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def mcp() -> None:
    """Serve the memory to an MCP client over standard I/O."""
    from exomemory.server import main

    main()


@click.command("hook", epilog=examples("hook session-start < event.json"))
@click.argument("event", type=click.Choice([name for name in HOOKS if name != "late-briefing"]))
def hook(event: str) -> None:
    """Answer a Claude Code hook, whose event is on standard input."""
    from exomemory.hooks import main

    main([event])
