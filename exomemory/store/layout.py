"""Where things are in a store, and what a new one holds."""

import os
from datetime import date
from pathlib import Path
from stat import S_ISREG

from exomemory.errors import ExomemoryError, file_error
from exomemory.memory import Kind
from exomemory.text.decoding import is_damaged

FORMAT = 1
FORMAT_FILE = ".format"
CONTENTS = "MEMORY.md"
LAST_MAINTENANCE = ".last_maintenance"
CREATED = "created"  # follows the time in that file until the first maintenance, which is due a month after it
ARCHIVE = "archive"
HISTORY = ".history"
CACHE = ".cache"
JOURNAL = f"{HISTORY}/journal.json"
ERASING = f"{HISTORY}/erasing"  # exists from the commit of an erase until the caches are wiped
FULL_BYTES = 8 * 2**20  # a change rewrites its whole file, so from this size on new entries go to another
CLOCK_TICK_NS = 20_000_000  # file times come from a clock that may lag by this much
UNSETTLED = "?"  # ends the indexed signature of a file that could still change without its signature changing

FILES = {
    Kind.EPISODE: "episodic/context-log.md",
    Kind.KNOWLEDGE: "semantic/frameworks.md",
    Kind.DECISION: "semantic/decisions.md",
    Kind.PREFERENCE: "procedural/preferences.md",
}
SECTIONS = {"episodic": "Episodic Memory", "semantic": "Semantic Memory", "procedural": "Procedural Memory"}
FOLDERS = {"episodic": Kind.EPISODE, "semantic": Kind.KNOWLEDGE, "procedural": Kind.PREFERENCE, ARCHIVE: Kind.EPISODE}

_HEADERS = {
    CONTENTS: "# Exomemory Index\n\n<!-- One line for each memory. exomemory keeps it in step. -->\n"
    + "".join(f"\n## {section}\n" for section in SECTIONS.values()),
    FILES[Kind.EPISODE]: "# Context Log (Episodic Memory)\n\n"
    "<!-- What happened. To add an episode, write a heading such as `## 2026-03-05: Title`, then its text. -->\n",
    FILES[Kind.KNOWLEDGE]: "# Frameworks (Semantic Memory)\n\n"
    "<!-- What stays true. To add knowledge, write a `##` heading, then its text. -->\n",
    FILES[Kind.DECISION]: "# Decisions (Semantic Memory)\n\n"
    "<!-- What was chosen, and why. To add a decision, write a dated `##` heading, then its text. -->\n",
    FILES[Kind.PREFERENCE]: "# Preferences (Procedural Memory)\n\n"
    "<!-- How you want things done. To add a preference, write a bullet. -->\n",
}
GIT_FILES = {
    ".gitignore": (f"{CACHE}/", f"{HISTORY}/", ".*.staged"),
    ".gitattributes": ("*.md merge=union", f"{LAST_MAINTENANCE} merge=union"),
}


def header(name: str) -> str:
    """What the file `name` starts with when it is created."""
    return _HEADERS.get(name) or (f"# Archive {Path(name).stem}\n" if is_archive(name) else "")


def continuation(first: str, number: int) -> str:
    """The files that new entries go to in turn, counted from 1, as each becomes full."""
    return first if number == 1 else f"{first.removesuffix('.md')}-{number}.md"


def takes_new_entries(name: str) -> bool:
    """Whether this is one of FILES, or a continuation of one."""
    first, _, number = name.removesuffix(".md").rpartition("-")
    return (f"{first}.md" if number.isdigit() and name.endswith(".md") else name) in FILES.values()


def archive_file(day: date) -> str:
    return f"{ARCHIVE}/{day:%Y-%m}.md"


def is_archive(name: str) -> bool:
    return name.startswith(f"{ARCHIVE}/")


def is_markdown(name: str) -> bool:
    return name == CONTENTS or (name.partition("/")[0] in FOLDERS and name.endswith(".md"))


def is_scanned(name: str) -> bool:
    """Whether `scan` would find a file of this name."""
    file = name.partition("/")[2]
    return is_markdown(name) and "/" not in file and not file.startswith(".")


def kind_of(name: str) -> Kind:
    return Kind.DECISION if name == FILES[Kind.DECISION] else FOLDERS[name.partition("/")[0]]


def is_store(path: Path) -> bool:
    return any(os.path.isfile(path / name) for name in (FORMAT_FILE, *FILES.values()))


def real_path(home: Path, name: str) -> Path:
    """Through any symbolic link, so that a linked file stays linked."""
    return Path(os.path.realpath(home / name))


def signature(stat: os.stat_result) -> str:
    """Differs once a file has been written. The change time catches tools that put the modification time back."""
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def signatures(stats: dict[str, os.stat_result]) -> dict[str, str]:
    return {name: signature(stat) for name, stat in stats.items()}


def scan(home: Path) -> dict[str, os.stat_result]:
    """Every Markdown file of the store. Files that people add beside the standard ones count too."""
    names = [CONTENTS]
    for folder in FOLDERS:
        names += [f"{folder}/{name}" for name in names_in(home / folder) if name.endswith(".md") and name[0] != "."]
    found = {}
    try:
        for name in names:
            try:
                stat = os.stat(f"{home}/{name}")
            except (FileNotFoundError, NotADirectoryError):
                continue
            if is_damaged(name):  # such a name cannot go into the index
                raise OSError(0, "its name is not UTF-8; rename it", ascii(f"{home}/{name}"))
            if S_ISREG(stat.st_mode):
                found[name] = stat
    except OSError as cause:
        raise file_error("read", cause.filename, cause) from cause
    return found


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as cause:
        raise file_error("read", path, cause) from cause


def names_in(folder: Path) -> list[str]:
    """Sorted. A folder that does not exist has none."""
    try:
        return sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    except OSError as cause:
        raise file_error("read", folder, cause) from cause


def missing_git_lines(home: Path) -> dict[str, list[str]]:
    """The lines that each of GIT_FILES lacks, for those that lack any."""
    written = {name: (read(home / name) or b"").splitlines() for name in GIT_FILES}
    missing = {name: [line for line in GIT_FILES[name] if line.encode() not in written[name]] for name in GIT_FILES}
    return {name: lines for name, lines in missing.items() if lines}


def read_number(path: Path) -> int | None:
    return number_in(read(path))


def number_in(data: bytes | None) -> int | None:
    """The number in a one-number file. A git merge may have left two: the larger counts."""
    words = (data or b"").translate(None, b"\x00\xef\xbb\xbf\xff\xfe").split()
    return max((int(word) for word in words if word.isdigit() and len(word) < 12), default=None)


def maintenance_time(data: bytes | None) -> int | None:
    """When maintenance last ran, from the file LAST_MAINTENANCE. None if it only says when the store was created."""
    return number_in(b"\n".join(line for line in (data or b"").splitlines() if CREATED.encode() not in line))


def check_format(home: Path) -> None:
    check_format_number(read_number(home / FORMAT_FILE), str(home))


def check_format_number(found: int | None, store: str) -> None:
    if found and found > FORMAT:
        message = f"{store} has store format {found}, newer than this exomemory's ({FORMAT}); upgrade exomemory"
        raise ExomemoryError("newer_format", message)


def make_folder(path: Path) -> None:
    """Create `path` and its missing parents, private to the user."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def make_file(path: Path) -> None:
    """Create an empty private file, since SQLite would make one that others can read."""
    if not path.exists():
        make_folder(path.parent)
        # Not open(): closing any descriptor of a file drops the locks that this process holds on it.
        try:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            return
