"""The passages of past conversations that no model has read, and what the user should know about the files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from exomemory import claude_code
from exomemory.errors import InputError, Notice, file_error
from exomemory.learn.passage import Passage
from exomemory.learn.step import STEP
from exomemory.pipeline.snapshot import Snapshot
from exomemory.store.state.learning import ReadFile, ReadFiles
from exomemory.store.state.proposals import Proposals
from exomemory.transcripts import places, reader
from exomemory.workspace import Workspace

_PROGRESS_FILES = 100  # between two lines of progress


class UnreadTranscripts:
    """Of the transcripts at `path`, or else of this project's. Nothing is written until `note` is called."""

    def __init__(self, work: Workspace, path: Path | None, snapshot: Snapshot) -> None:
        self._work, self._snapshot = work, snapshot
        self._earlier, self._waiting = ReadFiles(work.ledger).items(), Proposals(work.ledger).keys()
        self._read: dict[str, ReadFile] = {}
        self._skipped: Counter[str] = Counter()
        self._found: list[list[Passage]] = []
        self._turnless: list[Path] = []  # files that are not empty, though they have no turn of the user's
        self._misread: list[Path] = []  # those of them that have more than Claude Code's bookkeeping
        files = self._files(path)
        for number, file in enumerate(files, 1):
            try:
                self._take(file)
            except OSError as cause:
                self._unreadable(file, cause, fatal=file == path)
            if not number % _PROGRESS_FILES:
                work.progress(f"Read {number:,} of {len(files):,} transcripts")
        self._tell(path, files)
        # Oldest first: those are the next to be deleted, and what was said later then replaces what was said before.
        self._found.sort(key=lambda passages: passages[-1].turn.date)
        self.passages = list({each.key: each for passages in self._found for each in passages}.values())
        self.conversations = len(self._found)

    def _files(self, path: Path | None) -> list[Path]:
        if path is None:
            try:
                return list(self._of_project())
            except OSError as cause:
                raise file_error("read", cause.filename, cause) from cause
        if path.is_dir():
            return places.in_folder(path)
        if not path.is_file():
            raise InputError("not_found", f"{path} is not a file or a folder; give a transcript, or a folder of them")
        return [path]

    def _of_project(self) -> Iterator[Path]:
        project = places.Places(self._work.cwd)
        for file in project.candidates():
            try:
                if project.owns(file):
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
        earlier, is_settled = self._earlier.get(key), self._snapshot.judgements.is_settled
        if earlier and earlier.understood and earlier.version == version and all(map(is_settled, earlier.open)):
            return
        transcript = reader.read(file)
        self._skipped += transcript.skipped
        turnless = bool(version[0]) and not transcript.has_prompts
        if turnless:
            self._turnless.append(file)
            if transcript.has_replies or transcript.skipped:
                self._misread.append(file)
        passages = STEP.about(transcript.conversation, self._work.scope, self._snapshot, self._waiting)
        if passages:
            self._found.append(passages)
        self._read[key] = ReadFile(version, [passage.key for passage in passages], understood=not turnless)

    def _tell(self, path: Path | None, files: Sequence[Path]) -> None:
        notices = self._work.notices
        if not files:
            place = path or claude_code.transcript_folder(self._work.cwd)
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
        is_settled = self._snapshot.judgements.is_settled
        left = {
            key: file._replace(open=[each for each in file.open if not is_settled(each)])
            for key, file in self._read.items()
        }
        with self._work.after_commit("which transcripts were read could not be noted"):
            ReadFiles(self._work.ledger).put(left)
