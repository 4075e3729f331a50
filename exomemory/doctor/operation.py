"""Runs every check that can run, whatever is broken, and mends what is safe to mend."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from exomemory.doctor import entries, folder, setup
from exomemory.doctor.symptom import Symptom
from exomemory.errors import ExomemoryError, file_error
from exomemory.store import layout
from exomemory.store.reader import Reader
from exomemory.workspace import Workspace

Check = Callable[[Workspace], Iterable[Symptom]]

# For the errors that stop a check.
_CURES = {
    "bad_config": "correct or remove that setting; a config.toml that is deleted means the defaults",
    "newer_format": "upgrade exomemory; this version leaves the store as it is",
    "locked": "wait for the other exomemory process to end",
    "busy": "close the program that keeps writing that file",
}
_FILE_CURE = "check that path's owner and permissions, and the free space on its disk"


@dataclass
class Diagnosis:
    findings: list[Symptom] = field(default_factory=list)
    fixed: list[Symptom] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)  # the subjects that were examined

    @property
    def ok(self) -> bool:
        return all(finding.level == "note" for finding in self.findings)

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "findings": [finding.to_json() for finding in self.findings],
            "fixed": [finding.to_json() for finding in self.fixed],
        }


def examine(work: Workspace, *, fix: bool = False) -> Diagnosis:
    diagnosis = Diagnosis()

    def run(subject: str, *checks: Check) -> bool:
        """Whether `checks` left nothing to report."""
        left = []
        for check in checks:
            found = _findings(work, check)
            if fix and any(finding.mend for finding in found):
                found, fixed = _mend(work, check, found)
                diagnosis.fixed += fixed
            left += found
        earlier = set(diagnosis.findings)  # one cause, such as a broken config.toml, stops several checks
        diagnosis.findings += [finding for finding in left if finding not in earlier]
        diagnosis.checked.append(subject)
        return not left

    run("settings", setup.settings)
    if run("store", folder.presence, _format):
        run("permissions", folder.permissions)
        if run("journal", folder.journal):
            with closing(Reader(work.home, on_disk=False)) as fresh:
                run("index", partial(folder.index, fresh=fresh))
                markdown = (entries.damage, entries.ids, entries.lineage, entries.contents)
                run("entries", *(partial(check, fresh=fresh) for check in markdown))
            run("git", folder.git)
            run("project", setup.project)
        run("secrets", entries.secrets, entries.records)
        run("judge", setup.judge)
        run("maintenance", setup.maintenance)
        run("hooks", setup.hooks)
    run("search", setup.semantic)
    run("plugin", setup.plugin)
    diagnosis.findings.sort(key=lambda finding: finding.level == "note")
    return diagnosis


def _format(work: Workspace) -> Iterable[Symptom]:
    layout.check_format(work.home)
    return ()


def _findings(work: Workspace, check: Check) -> list[Symptom]:
    found = []
    try:
        for finding in check(work):
            found.append(finding)
    except (ExomemoryError, OSError) as cause:
        error = _explained(cause, "read", work.home)
        found.append(Symptom(error.code, error.message, _CURES.get(error.code, _FILE_CURE)))
    return found


def _mend(work: Workspace, check: Check, found: list[Symptom]) -> tuple[list[Symptom], list[Symptom]]:
    """What is left, and what was fixed. A finding counts as fixed only when checking again no longer finds it."""
    why = "it came back"
    for mend in dict.fromkeys(finding.mend for finding in found if finding.mend):
        try:
            mend()
        except (ExomemoryError, OSError) as cause:
            why = _explained(cause, "change", work.home).message
    left = _findings(work, check)
    cure = f"--fix did not mend it ({why}); deal with that, and run it again"
    fixed = [finding for finding in (Counter(found) - Counter(left)).elements() if finding.mend]
    return [replace(finding, cure=cure, mend=None) if finding.mend else finding for finding in left], fixed


def _explained(cause: ExomemoryError | OSError, action: str, home: Path) -> ExomemoryError:
    return file_error(action, cause.filename or home, cause) if isinstance(cause, OSError) else cause
