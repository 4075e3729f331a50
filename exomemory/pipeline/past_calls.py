"""The check on a trigger that a model wrote: would it have matched the user's ordinary work?

It is a module of its own because it imports the transcript reader, which most runs never need.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

from exomemory.errors import Notice
from exomemory.memory import Memory
from exomemory.store import switches
from exomemory.tool_call import Action, action_of
from exomemory.transcripts.events import events
from exomemory.transcripts.places import Places
from exomemory.trigger import Trigger
from exomemory.workspace import Workspace

_CALLS = 2000  # the latest commands and edits, which are read in about a second
_CONVERSATIONS = 50
_LARGE_SHARE = 0.1  # a mistake is rarer than this, and what is done all day is not
_LEAST_MATCHES = 8  # fewer may be one mistake, made again and again in a short history


class PastCalls:
    """The commands and edits of this project's conversations. They are read only if a trigger is asked about."""

    def __init__(self, work: Workspace) -> None:
        self._work = work

    def allows(self, memory: Memory, trigger: Trigger) -> bool:
        """If not, the user is told. This project's calls say nothing about another project's memory."""
        if memory.project not in (None, *self._work.scope):
            return True
        needle = trigger.needle
        matches = sum(needle in action.searched and trigger.matches(action) for action in self._actions)
        if matches < max(_LEAST_MATCHES, _LARGE_SHARE * len(self._actions)):
            return True
        message = (
            f"the trigger “{trigger}” for “{memory.title}” was not switched on, since it matches {matches} of your "
            f"last {len(self._actions)} commands and edits; `exomemory triggers ID --add` sets one by hand"
        )
        self._work.notices.append(Notice("trigger_too_wide", message))
        return False

    @cached_property
    def _actions(self) -> list[Action]:
        return list(islice(self._latest(), _CALLS))

    def _latest(self) -> Iterator[Action]:
        work, places = self._work, Places(self._work.cwd)
        root = str(work.project.root if work.project else work.cwd.resolve())
        off = switches.off_times(work.home, switches.ids_at(work.project, work.cwd))
        with suppress(OSError):  # without a history, only the trigger's own form is checked
            for file in sorted(places.candidates(), key=lambda file: -file.stat().st_mtime)[:_CONVERSATIONS]:
                if places.owns(file) and not off.has_conversation(file.stem):
                    calls = (event for event in events(file) if event.kind == "call" and event.tool != "Read")
                    payloads = ({"tool_name": call.tool, "tool_input": call.input, "cwd": call.cwd} for call in calls)
                    yield from filter(None, (action_of(payload, root) for payload in payloads))
