"""`consolidate`: the merge step alone, on whatever its path names."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from exomemory.changes import Report
from exomemory.errors import Notice
from exomemory.judge.protocol import Judge
from exomemory.operations import maintain, standalone
from exomemory.pipeline import judging
from exomemory.sources import output
from exomemory.store import layout
from exomemory.store.state.judgements import SavedVerdicts
from exomemory.workspace import Workspace


def consolidate(
    work: Workspace, path: Path | None, *, apply: bool, out: Path | None, batch: bool, accept: Sequence[str]
) -> Report:
    if out:
        output.check_apart(out, path or work.home, work.home)
        if path and out.is_dir():
            output.check_apart(out / path.name, path)
    judge = judging.models_or_rules(work, batch=batch)
    if path is None or path.resolve() == work.home.resolve():
        run, report = maintain.consolidate(work, judge, apply=apply, accept=accept)
        if out:
            output.write_memories(work, out, list(run.snapshot.active.values()))
        return report
    if apply and layout.is_store(path):
        return _in_other_store(work, path, judge, accept)
    return standalone.consolidate(work, path, judge, apply=apply, out=out, accept=accept)[1]


def _in_other_store(work: Workspace, path: Path, judge: Judge, accept: Sequence[str]) -> Report:
    """A store is only ever changed under its own lock and in its own history. The verdicts and the spend stay here."""
    other = Workspace(path, work.cwd, None, work.progress)
    other.config = work.config
    try:
        run, report = maintain.consolidate(other, judge, apply=True, accept=accept)
    finally:
        other.reader.close()
    work.notices += other.notices
    with work.after_commit("saved verdicts were not cleared"):
        SavedVerdicts(work.ledger).delete(run.answered)
    if report.run:
        command = f"EXOMEMORY_HOME={shlex.quote(str(path))} exomemory undo {report.run}"
        work.notices.append(Notice("other_store", f"that store keeps its own history; to undo this: {command}"))
        report.run = None  # here that id names another run
    return report
