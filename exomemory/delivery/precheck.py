"""The quick check before each tool call: might it match a trigger?

It may take no longer than Python takes to start, so it opens no database and imports neither `json` nor `re`. It reads
two kinds of small file under `.cache`: a folder's triggers, and what a conversation has been reminded of. When it
cannot tell, `actions` does the full work, and saves the triggers afresh.
"""

from __future__ import annotations

import os

from exomemory import quick_json
from exomemory.tool_call import Action, action_of, text_field
from exomemory.trigger import Trigger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    Row = Sequence[Any]  # a trigger's `needle`, its memory's id, and its `parts`

FOLDER = os.path.join(".cache", "triggers")
MOST_STOPS = 10  # in a conversation, until it is compacted. More would teach Claude to repeat calls unread
MOST_READS = 20
_MOST_HINTS = 2  # if more notes than this share a glob such as `*.py`, none is given at a read
_NAME_CHARS = 60


class Reminders:
    """The memories that triggers have given one conversation. With no `path`, they are kept in this process only.

    The file has a line for each time: the moment, a token, and the ids. Lines are only ever appended.
    """

    def __init__(self, path: str = "") -> None:
        self.path = path
        self._lines: list[list[str]] = []
        self._read()

    def _read(self) -> None:
        if self.path and os.path.exists(self.path):
            with open(self.path, "rb") as file:
                self._lines = [line.split() for line in file.read().decode("utf-8", "replace").splitlines() if line]

    def ids(self, moment: str) -> set[str]:
        return {key for line in self._lines if line[:1] == [moment] for key in line[2:]}

    def count(self, moment: str) -> int:
        """Hooks that ran at once and claimed the same memories count once."""
        return len({tuple(line[2:]) for line in self._lines if line[:1] == [moment]})

    def claim(self, moment: str, ids: Sequence[str]) -> list[str]:
        """Note the memories as given, and return those that no parallel call has noted first. Raises OSError."""
        line = [moment, os.urandom(4).hex(), *ids]
        self._lines.append(line)
        if self.path:
            with open(self.path, "ab", buffering=0) as file:
                file.write(f"\n{' '.join(line)}\n".encode())
            self._read()
        earlier = self._lines[: self._lines.index(line)]
        return [key for key in ids if not any(each[:1] == [moment] and key in each[2:] for each in earlier)]

    def clear(self) -> None:
        self._lines = []
        if self.path and os.path.exists(self.path):
            os.unlink(self.path)


def reminders_file(home: str, event: dict[str, Any]) -> str:
    """A subagent has its own: it shares its parent's session id, but not what its parent has been told."""
    session, agent = (_file_name(text_field(event, name)) for name in ("session_id", "agent_id"))
    return os.path.join(home, FOLDER, f"{session}.{agent}.txt")


def triggers_file(home: str, folder: str) -> str:
    return os.path.join(home, FOLDER, f"{_file_name(folder)}.json")


def _file_name(text: str) -> str:
    """The end of `text`, made safe, with a checksum of all of it."""
    checksum = int.from_bytes(text.encode("utf-8", "replace")) % (2**61 - 1)
    return "".join(char for char in text[-_NAME_CHARS:] if char.isascii() and char.isalnum()) + f"-{checksum:x}"


def stamp(path: str) -> list[int]:
    """Differs once a file or a folder has been written. Empty if there is none."""
    try:
        stat = os.stat(path)
    except OSError:
        return []
    return [stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size]


def may_have_notes(event: dict[str, Any]) -> bool:
    """False only if the hook would certainly have nothing to say."""
    home = os.path.abspath(os.path.expanduser(os.environ.get("EXOMEMORY_HOME") or "~/.local/share/exomemory"))
    if os.environ.get("EXOMEMORY_OFF") == "1" or not os.path.isdir(home):
        return False
    try:
        folder = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or text_field(event, "cwd") or ".")
        with open(triggers_file(home, folder), "rb") as file:
            saved = quick_json.loads(file.read().decode())
        if any(stamp(path) != was for path, was in saved["stamps"].items()):
            return True
        action = action_of(event, saved["root"])
        return bool(action and due(saved["rows"], action, moment_of(event), Reminders(reminders_file(home, event))))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):  # it is missing or damaged
        return True


def moment_of(event: dict[str, Any]) -> str:
    return "read" if event.get("tool_name") == "Read" else "action"


def due(rows: Iterable[Row], action: Action, moment: str, reminders: Reminders) -> dict[str, Trigger]:
    """By memory id, the triggers that this call matches, less those whose note the conversation has had."""
    if reminders.count(moment) >= (MOST_READS if moment == "read" else MOST_STOPS):
        return {}
    stopped, read = reminders.ids("action"), reminders.ids("read")
    searched = action.searched
    found: dict[str, Trigger] = {}
    for row in rows:
        if row[0] in searched and (key := row[1]) not in stopped:
            trigger = Trigger(*row[2:])
            if moment == "read":
                applies = key not in read and trigger.covers(action.path) and trigger.is_narrow
            else:  # a note that came with the read stops no edit, unless its trigger is about the new text
                applies = trigger.matches(action) and not (key in read and trigger.path and not trigger.contains)
            if applies:
                found[key] = min(found.get(key, trigger), trigger, key=lambda each: bool(each.contains))
    if moment == "read" and sum(bool(trigger.contains) for trigger in found.values()) > _MOST_HINTS:
        return {key: trigger for key, trigger in found.items() if not trigger.contains}
    return found
