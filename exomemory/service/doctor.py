"""Examines a store, and names a cure for each finding."""

from typing import NamedTuple

from exomemory.errors import ExomemoryError
from exomemory.service.workspace import Workspace


class Finding(NamedTuple):
    code: str
    message: str
    cure: str


def examine(work: Workspace, *, fix: bool) -> list[Finding]:
    try:
        work.config  # noqa: B018
        found = [Finding("damaged_entry", str(each), "edit it") for each in work.reader.read(lambda i: i.problems())]
        if fix:
            work.store.commit("doctor", [], repair=True)
        stale = work.store.preview([], repair=True).applied
        return found + [Finding("contents", each.reason, "exomemory doctor --fix") for each in stale]
    except ExomemoryError as error:
        return [Finding(error.code, error.message, "correct it, then run `exomemory doctor` again")]
