"""Replays past conversations to the hooks, to show what today's memories would have given or stopped.

It calls no model and changes nothing. Subagents' calls are left out, and so are picks, which need a model.
"""

import os
import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from exomemory.delivery.faults import brief
from exomemory.delivery.hook_context import Rehearsal
from exomemory.errors import ExomemoryError, InputError, Notice, file_error
from exomemory.store import switches
from exomemory.store.delivery_log import Delivery
from exomemory.transcripts.events import Event, events
from exomemory.transcripts.places import Places, in_folder
from exomemory.trigger import Trigger

_HOOKS = {"prompt": "user-prompt", "call": "pre-tool", "result": "file-read", "failure": "tool-failure"}
_NOISIEST = 5
_TITLE_CHARS = 70
_PROGRESS_SECONDS = 2.0


class Noise(NamedTuple):
    """A note that was given often, or a trigger that matched often."""

    id: str
    title: str
    times: int
    quiet: str  # the command that quiets it
    trigger: Trigger | None = None

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"trigger": self.trigger and self.trigger.to_json()}


@dataclass
class Replayed:
    conversations: int = 0
    prompts: int = 0
    tool_calls: int = 0
    deliveries: list[Delivery] = field(default_factory=list)  # newest first
    noisiest_notes: list[Noise] = field(default_factory=list)
    noisiest_triggers: list[Noise] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    @property
    def tokens_per_conversation(self) -> int:
        return round(sum(each.tokens for each in self.deliveries) / max(self.conversations, 1))

    def to_json(self) -> dict[str, Any]:
        counts = ("conversations", "prompts", "tool_calls", "tokens_per_conversation")
        lists = ("deliveries", "noisiest_notes", "noisiest_triggers")
        return {name: getattr(self, name) for name in counts} | {
            name: [each.to_json() for each in getattr(self, name)] for name in lists
        }

    def summary(self) -> Iterator[str]:
        if not self.conversations:
            return
        moments = Counter(each.moment for each in self.deliveries)
        yield (
            f"Replayed {self.conversations:,} past conversation(s), with {self.prompts:,} prompt(s) and "
            f"{self.tool_calls:,} tool call(s), against today's memories. Nothing was changed."
        )
        with_notes = sum(each.moment == "prompt" and bool(each.ids) for each in self.deliveries)
        yield (
            f"Notes would have come with {with_notes:,} prompt(s), {moments['failure']:,} failed command(s) and "
            f"{moments['read']:,} file read(s), and {moments['action']:,} call(s) would have been stopped once."
        )
        yield f"That is about {self.tokens_per_conversation:,} tokens a conversation, the briefing included."
        for heading, noises in (("Notes", self.noisiest_notes), ("Triggers", self.noisiest_triggers)):
            if noises:
                yield f"{heading} that came up most, each with the command that quiets it:"
            for noise in noises:
                yield f"  {noise.times:,} × {noise.title}"
                yield f"      {noise.quiet}"


def replay(
    home: Path, folder: Path, path: Path | None, progress: Callable[[str], None], *, seconds: float = inf
) -> Replayed:
    """Replay this project's transcripts, or else those at `path`. After `seconds`, older ones are left out."""
    started = told = time.monotonic()
    with Rehearsal(home, folder) as hooks:
        if hooks.is_off():
            raise ExomemoryError("memory_off", "memory is off here, so no hook would run; see `exomemory on --help`")
        player = _Player(hooks)
        files = player.transcripts(path)
        for number, file in enumerate(files, 1):
            if number == 1 or time.monotonic() - told > _PROGRESS_SECONDS:
                progress(f"replaying conversation {number:,} of {len(files):,}")
                told = time.monotonic()
            player.play(file, started + seconds, is_named=path is not None)
            if time.monotonic() > started + seconds:
                break
        return player.finish()


class _Player:
    def __init__(self, hooks: Rehearsal) -> None:
        self._hooks, self._result = hooks, Replayed()
        self._root = str(hooks.project.root if hooks.project else hooks.folder)
        self._off = switches.off_times(hooks.home, switches.ids_at(hooks.project, hooks.folder))
        self._matched: Counter[tuple[str, Trigger]] = Counter()

    def transcripts(self, path: Path | None) -> list[Path]:
        """The newest first."""
        if path and not path.exists():
            raise InputError("not_found", f"{path} does not exist; give a transcript or a folder of them")
        places, found = Places(self._hooks.folder), []
        for file in places.candidates() if not path else in_folder(path) if path.is_dir() else [path]:
            try:
                if (path or places.owns(file)) and not self._off.has_conversation(file.stem):
                    found.append((file.stat().st_mtime, file))
            except OSError as cause:
                self._skip(file_error("read", file, cause).message)
        if not found:
            where = f"in {path}" if path else "for this project; Claude Code keeps them for 30 days"
            self._result.warnings.append(Notice("no_transcripts", f"there is no transcript to replay {where}"))
        return [file for _, file in sorted(found, reverse=True)]

    def play(self, file: Path, deadline: float, *, is_named: bool) -> None:
        """Claude Code keeps files with no turn in them, so only one that the user has named is worth a warning."""
        skipped: Counter[str] = Counter()
        began = None  # the conversation's first working folder
        try:
            for event in events(file, skipped):
                if event.time and self._off.has_time(event.time.timestamp()):
                    continue
                if began is None:
                    began = event.cwd
                    self._result.conversations += 1
                    self._run("session-start", {"session_id": file.stem, "source": "startup"}, event)
                self._take(event, file.stem, began)
                if time.monotonic() > deadline:
                    break
        except OSError as cause:
            self._skip(file_error("read", file, cause).message)
            return
        if broken := skipped["broken"] + skipped["half-written"]:
            self._skip(f"{file} has {broken:,} line(s) that are not a transcript's")
        elif began is None and is_named:
            self._skip(f"{file} holds no prompt or tool call")

    def _skip(self, reason: str) -> None:
        self._result.warnings.append(Notice("lines_skipped", f"{reason}; what could not be read is skipped"))

    def _take(self, event: Event, session: str, began: str) -> None:
        self._result.prompts += event.kind == "prompt"
        self._result.tool_calls += event.kind == "call"
        if event.kind == "compaction":
            self._run("session-start", {"session_id": session, "source": "compact"}, event)
        elif event.kind == "prompt":
            self._run("user-prompt", {"session_id": session, "prompt": event.text}, event)
        elif event.kind != "result" or event.tool == "Read":
            given = event.input | {
                key: self._here(path, began)
                for key in ("file_path", "notebook_path")
                if isinstance(path := event.input.get(key), str)
            }
            payload = {"session_id": session, "cwd": self._here(event.cwd, began), "error": event.text}
            self._run(_HOOKS[event.kind], payload | {"tool_name": event.tool, "tool_input": given}, event)

    def _here(self, path: str, began: str) -> str:
        """A conversation from another machine or checkout is replayed as if it had begun at the top of this one."""
        is_foreign = began and not f"{began}{os.sep}".startswith(self._root + os.sep)
        is_inside = path.startswith(began) and path[len(began) :][:1] in ("", "/", "\\")
        return self._root + path[len(began) :].replace("\\", "/") if is_foreign and is_inside else path

    def _run(self, name: str, payload: dict[str, Any], event: Event) -> None:
        answer = self._hooks.run(name, payload, event.time)
        self._matched.update(zip(answer.ids, answer.triggers, strict=False))

    def _title(self, memory_id: str) -> str:
        memory = self._hooks.reader.read(lambda index: index.get(memory_id))
        return brief(memory.summary, _TITLE_CHARS) if memory else ""

    def finish(self) -> Replayed:
        result, hooks = self._result, self._hooks
        result.deliveries = sorted(hooks.deliveries, key=lambda each: each.time)[::-1]
        given = Counter(key for each in result.deliveries if each.moment != "start" for key in each.ids)
        for key, times in given.most_common(_NOISIEST):
            result.noisiest_notes.append(Noise(key, self._title(key), times, f"exomemory mute {key}"))
        for (key, trigger), times in self._matched.most_common(_NOISIEST):
            quiet = shlex.join(["exomemory", "triggers", key, "--remove", str(trigger)])
            result.noisiest_triggers.append(Noise(key, self._title(key), times, quiet, trigger))
        result.warnings += [Notice("hook_failed", fault) for fault in dict.fromkeys(hooks.faults)]
        return result
