"""The commands that change one memory."""

import click

from exomemory.api import Exomemory
from exomemory.cli import terminal, views
from exomemory.cli.command import Result, command, id_argument, wants_json
from exomemory.errors import InputError
from exomemory.memory import Memory
from exomemory.operations import curate
from exomemory.workspace import Workspace


def _done(verb: str, memory: Memory) -> Result:
    def show() -> None:
        terminal.say(verb, views.headline(memory))
        views.body(memory)

    return Result(lambda: {"memory": memory.to_json()}, show)


@command("edit", "edit 3fa9", 'edit 3fa9 --text "CI runs on Node 22"', internal=True)
@id_argument
@click.option("--text", help="The new text, instead of opening an editor.")
def edit(work: Workspace, id: str, text: str | None) -> Result:
    """Change a memory's text in $VISUAL or $EDITOR."""
    old = work.find(id)
    curate.require_own(old, "edited")  # before the user has typed anything
    with terminal.edited(old.text, text) as new_text:
        new = curate.edit(work, old, new_text)
    return _done("Unchanged:" if new == old else "Edited", new)


@command("pin", "pin 3fa9")
@id_argument
def pin(memory: Exomemory, id: str) -> Result:
    """Keep a memory from expiring or changing without consent."""
    return _done("Pinned", memory.pin(id))


@command("unpin", "unpin 3fa9")
@id_argument
def unpin(memory: Exomemory, id: str) -> Result:
    """Let maintenance treat a pinned memory like any other."""
    return _done("Unpinned", memory.unpin(id))


@command("mute", "mute 3fa9")
@id_argument
def mute(memory: Exomemory, id: str) -> Result:
    """Stop giving Claude a memory unasked; `recall` still finds it."""
    return _done("Muted", memory.mute(id))


@command("unmute", "unmute 3fa9")
@id_argument
def unmute(memory: Exomemory, id: str) -> Result:
    """Give Claude a muted memory again when it is relevant."""
    return _done("Unmuted", memory.unmute(id))


@command(
    "triggers",
    "triggers 3fa9 --add 'command git push --force*; unless --force-with-lease'",
    "triggers 3fa9 --add 'path *.sql; contains DROP TABLE' --remove 'command psql'",
)
@id_argument
@click.option("--add", multiple=True, metavar="TRIGGER", help="A trigger to add. May be repeated.")
@click.option("--remove", multiple=True, metavar="TRIGGER", help="A trigger to remove, as it is listed.")
def triggers(memory: Exomemory, id: str, add: tuple[str, ...], remove: tuple[str, ...]) -> Result:
    """List or change the commands and edits that bring up a memory.

    A tool call that matches a trigger is stopped once, so that Claude reads the memory first. If Claude repeats the
    call, it goes through.
    """
    found = memory.edit_triggers(id, add=add, remove=remove)

    def show() -> None:
        terminal.say(views.headline(found))
        views.triggers(found)
        if not found.all_triggers:
            terminal.say("It has no trigger.")

    return Result(lambda: {"memory": found.to_json()}, show)


@command("move", "move 3fa9 --global", "move 3fa9 --here")
@id_argument
@click.option("--global", "global_", is_flag=True, help="Show it in every project.")
@click.option("--here", is_flag=True, help="Show it only in this project.")
def move(memory: Exomemory, id: str, global_: bool, here: bool) -> Result:
    """Make a memory global, or this project's."""
    if global_ == here:
        raise click.UsageError("Give one of --global and --here.")
    return _done("Moved", memory.move(id, global_=global_))


@command("forget", "forget 3fa9")
@id_argument
def forget(memory: Exomemory, id: str) -> Result:
    """Move a memory to the archive; `restore` brings it back."""
    return _done("Archived", memory.forget(id))


@command("restore", "restore 3fa9")
@id_argument
def restore(memory: Exomemory, id: str) -> Result:
    """Bring a memory back from the archive."""
    return _done("Restored", memory.restore(id))


@command("erase", "erase 3fa9 --yes")
@id_argument
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase(memory: Exomemory, id: str, yes: bool) -> Result:
    """Destroy a memory for good, history and index included."""
    doomed = memory.show(id)
    if not yes and terminal.is_interactive() and not wants_json():
        _done("About to erase", doomed).show()
        yes = click.confirm("This cannot be undone. Erase it?")
    if not yes:
        raise InputError("not_confirmed", f"erasing {doomed.id} cannot be undone; add --yes, or use `forget`")
    gone = memory.erase(doomed.id)
    return Result(lambda: {"memory": gone.to_json()}, lambda: terminal.say("Erased", views.headline(gone)))
