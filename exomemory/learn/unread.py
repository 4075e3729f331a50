"""The passages of past conversations that no model has read, and what the user should know about the files."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from exomemory import claude_code
from exomemory.errors import InputError, Notice, file_error
from exomemory.learn.known import Known
from exomemory.learn.records import ReadFile, ReadFiles
from exomemory.learn.step import STEP, Passage
from exomemory.memory import Memory
from exomemory.pipeline.step import Snapshot
from exomemory.store import switches
from exomemory.store.projects import former_folders
from exomemory.store.state.proposals import Proposals
from exomemory.transcripts import places, reader
from exomemory.workspace import Workspace

_PROGRESS_FILES = 100  # between two lines of progress


class Wanted(NamedTuple):
    """What a run is to read. What was said while memory was off is left out, unless the user named that very file."""

    files: Path | Sequence[Path] | None  # a file or folder that the user named, or some of the project's, or all
    since: float = 0  # a Unix time
    skip: Collection[str] = ()  # the ids of conversations


class UnreadTranscripts:
    """Nothing is written until `note` is called."""

    def __init__(self, work: Workspace, wanted: Wanted, snapshot: Snapshot) -> None:
        self._work, self._known, self._since, self._skip = work, Known(snapshot, work.scope), wanted.since, wanted.skip
        self._named = wanted.files if isinstance(wanted.files, Path) else None
        self._off = switches.off_times(work.home, switches.ids_at(work.project, work.cwd))
        self.rewound: list[Memory] = []  # learned earlier, from turns that have since been taken back
        self._left_off = 0  # conversations, wholly or in part
        self._earlier, self._waiting = ReadFiles(work.ledger).items(), Proposals(work.ledger).keys()
        self._read: dict[str, ReadFile] = {}
        self._skipped: Counter[str] = Counter()
        self._found: list[list[Passage]] = []
        self._turnless: list[Path] = []  # files that are not empty, though they have no turn of the user's
        self._codex: list[Path] = []
        self._misread: list[Path] = []  # those of them that have more than Claude Code's bookkeeping
        files = self._files(wanted.files)
        for number, file in enumerate(files, 1):
            try:
                self._take(file)
            except OSError as cause:
                self._unreadable(file, cause, fatal=file == self._named)
            if not number % _PROGRESS_FILES:
                work.progress(f"Read {number:,} of {len(files):,} transcripts")
        self._tell(files)
        # Oldest first: those are the next to be deleted, and what was said later then replaces what was said before.
        self._found.sort(key=lambda passages: passages[-1].turn.date)
        self.passages = list({each.key: each for passages in self._found for each in passages}.values())
        self.conversations = len(self._found)

    def _files(self, path: Path | Sequence[Path] | None) -> list[Path]:
        if path is None:
            try:
                return list(self._of_project())
            except OSError as cause:
                raise file_error("read", cause.filename, cause) from cause
        if not isinstance(path, Path):
            return [file for file in path if file.is_file()]  # Claude Code deletes old ones
        if path.is_dir():
            return places.in_folder(path)
        if not path.is_file():
            raise InputError("not_found", f"{path} is not a file or a folder; give a transcript, or a folder of them")
        return [path]

    def _of_project(self) -> Iterator[Path]:
        project = places.Places(self._work.cwd, former_folders(self._work.ledger, self._work.scope))
        for file in project.candidates():
            try:
                if ReadFiles.key(self._work.project_id, file) in self._earlier or project.owns(file):
                    yield file
            except OSError as cause:
                self._unreadable(file, cause)

    def _unreadable(self, file: Path, cause: OSError, *, fatal: bool = False) -> None:
        error = file_error("read", file, cause)
        if fatal:
            raise error from cause
        self._work.notices.append(Notice(error.code, f"{error.message}; it was left out"))

    def _take(self, file: Path) -> None:
        key, version = ReadFiles.key(self._work.project_id, file), ReadFiles.version(file)
        off = switches.OffTimes() if file == self._named else self._off
        earlier = self._earlier.get(key)
        is_same = earlier and earlier.understood and earlier.version == version and earlier.since <= self._since
        if earlier and is_same and file != self._named and all(map(self._known.is_settled, earlier.open)):
            return
        if self._skip and places.is_among(file, self._skip.__contains__):
            return
        if places.is_among(file, off.has_conversation):
            self._left_off += 1
            self._read[key] = ReadFile(version)
            return
        transcript = reader.read(file, lambda time: time >= self._since and not off.has_time(time))
        self._left_off += any(map(off.has_time, transcript.withheld))
        turnless = bool(version[0]) and not transcript.has_prompts
        if transcript.is_codex:
            self._codex.append(file)
        else:
            self._skipped += transcript.skipped
            self._turnless += [file] * turnless
            self._misread += [file] * (turnless and bool(transcript.has_replies or transcript.skipped))
        passages = STEP.about(transcript.conversation, self._work.scope, self._known, self._waiting)
        self.rewound += self._known.rewound(transcript.conversation)
        if passages:
            self._found.append(passages)
        since = self._since if any(time < self._since for time in transcript.withheld) else 0
        self._read[key] = ReadFile(version, [passage.key for passage in passages], not turnless, since)

    def _tell(self, files: Sequence[Path]) -> None:
        notices = self._work.notices
        if self._left_off:
            message = (
                f"left out what was said while memory was off, in {self._left_off:,} conversation(s); "
                "to learn from one all the same, give its transcript's path"
            )
            notices.append(Notice("said_while_off", message))
        if self._codex:
            message = f"{self._codex[0]} is a transcript of Codex, and only Claude Code's can be learned from"
            notices.append(Notice("unknown_format", message))
        if not files:
            place = self._named or claude_code.transcript_folder(self._work.cwd)
            notices.append(Notice("no_transcripts", f"no transcripts of this project were found in {place}"))
        if self._skipped:
            causes = ", ".join(f"{count:,} {cause}" for cause, count in self._skipped.most_common())
            notices.append(Notice("lines_skipped", f"skipped {self._skipped.total():,} transcript line(s): {causes}"))
        suspect = self._turnless if len(self._turnless) == len(files) else self._misread
        if suspect:
            message = (
                f"found no user turns in {len(suspect):,} file(s) that are not empty, such as {suspect[0]}; if they "
                "hold conversations, Claude Code's transcript format has changed and exomemory needs an update"
            )
            notices.append(Notice("no_user_turns", message))

    def note(self) -> None:
        """Remember which files were read, so that they need not be again once a model has answered."""
        is_settled = self._known.is_settled
        left = {
            key: file._replace(open=[each for each in file.open if not is_settled(each)])
            for key, file in self._read.items()
        }
        with self._work.after_commit("which transcripts were read could not be noted"):
            ReadFiles(self._work.ledger).put(left)
