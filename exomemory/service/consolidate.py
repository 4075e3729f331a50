"""`consolidate`: the merge step alone, on whatever its path names."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from exomemory.changes import Report
from exomemory.errors import Notice
from exomemory.service import maintain, output, standalone
from exomemory.service.workspace import Workspace
from exomemory.store import layout


def consolidate(
    work: Workspace, path: Path | None, *, apply: bool, out: Path | None, batch: bool, accept: Sequence[str]
) -> Report:
    if out:
        output.check_apart(out, path or work.home, work.home)
        if path and out.is_dir():
            output.check_apart(out / path.name, path)
    if path is None or path.resolve() == work.home.resolve():
        sweep, report = maintain.consolidate(
            work, maintain.merging_panel(work, batch=batch), apply=apply, accept=accept
        )
        if out:
            output.write_memories(work, out, list(sweep.active.values()))
        return report
    if apply and layout.is_store(path):
        return _in_other_store(work, path, batch=batch, accept=accept)
    return standalone.consolidate(work, path, apply=apply, out=out, batch=batch, accept=accept)


def _in_other_store(work: Workspace, path: Path, *, batch: bool, accept: Sequence[str]) -> Report:
    """A store is only ever changed under its own lock and in its own history. The verdicts and the spend stay here."""
    other = Workspace(path, work.cwd, None, work.progress)
    other.config = work.config
    try:
        _, report = maintain.consolidate(other, maintain.merging_panel(work, batch=batch), apply=True, accept=accept)
    finally:
        other.reader.close()
    work.notices += other.notices
    if report.run:
        command = f"EXOMEMORY_HOME={shlex.quote(str(path))} exomemory undo {report.run}"
        work.notices.append(Notice("other_store", f"that store keeps its own history; to undo this: {command}"))
        report.run = None  # here that id names another run
    return report
