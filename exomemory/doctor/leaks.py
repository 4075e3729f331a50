"""Secrets that were typed into the store by hand. A finding gives the place and the kind, never the value."""

import re
from collections.abc import Iterator

from exomemory.doctor.symptom import Symptom
from exomemory.errors import ExomemoryError
from exomemory.store import layout
from exomemory.store.commit import history
from exomemory.store.entries.draft import read_text
from exomemory.text.not_secret import HOW_TO_KEEP
from exomemory.text.secrets import find_secrets
from exomemory.workspace import Workspace

_METADATA = re.compile(r"<!-- refs: [^\n]*")


def secrets(work: Workspace) -> Iterator[Symptom]:
    cure = (
        "revoke it, then delete it from that line; `exomemory erase ID` destroys a whole memory, history included; "
        + HOW_TO_KEEP
    )
    for name in (*layout.scan(work.home), "config.toml"):
        for line, kind in sorted(_places(read_text(layout.read(work.home / name) or b"")[0])):
            yield Symptom("secret", f"this looks like a secret ({kind})", cure, work.home / name, line)


def _places(text: str) -> set[tuple[int, str]]:
    """The line and kind of each secret."""
    found, line, counted = set(), 1, 0
    for start, _, kind in find_secrets(_METADATA.sub(_field_by_field, text)):
        line, counted = line + text.count("\n", counted, start), start
        found.add((line, kind))
    return found


def _field_by_field(comment: re.Match[str]) -> str:
    """Metadata as prose of the same length, or a checksum or an escape near the word `password` would pass for one."""
    return comment[0].replace(" | ", " \n ").replace("%2C", ",  ")


def records(work: Workspace) -> Iterator[Symptom]:
    """A run's record keeps the text that the run took out, so it can hold a secret that the Markdown has lost."""
    for run in history.names(work.home):
        path, cure = work.home / run.file, f"delete this file; only the undoing of run {run.id} is lost"
        try:
            files = history.load(work.home, run)["files"]
            removed = "\n".join(splice[2] for file in files for splice in file["splices"] or ())
        except (ExomemoryError, LookupError, TypeError):
            yield Symptom("damaged_history", f"the record of run {run.id} cannot be read", cure, path)
            continue
        if kinds := ", ".join(sorted({kind for _, kind in _places(removed)})):
            message = f"the record of run {run.id} holds what looks like a secret ({kinds})"
            yield Symptom("secret", message, f"revoke it, then {cure}", path)
