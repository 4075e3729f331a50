"""`consolidate`: the merge step alone, on the store, on another store, or on other tools' files where they are."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from exomemory.changes import Report
from exomemory.errors import Notice
from exomemory.findings.collect import findings_in_files, findings_in_store
from exomemory.judge.protocol import Judge
from exomemory.operations import maintain
from exomemory.operations.maintain import CONSOLIDATE
from exomemory.pipeline import judging, proposals
from exomemory.pipeline.run import Run
from exomemory.sources import output, reading
from exomemory.sources.corpus import Corpus
from exomemory.store import layout
from exomemory.store.state.judgements import SavedVerdicts
from exomemory.store.store import Commit
from exomemory.text.secrets import holds_mask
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
    return consolidate_files(work, path, judge, apply=apply, out=out, accept=accept)[1]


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


def consolidate_files(
    work: Workspace,
    path: Path,
    judge: Judge,
    *,
    apply: bool = False,
    out: Path | None = None,
    accept: Sequence[str] = (),
) -> tuple[Run, Report]:
    """Consolidate the files at `path` without taking them into the store."""
    corpus = None if layout.is_store(path) else Corpus(work, path)
    memories = corpus.memories if corpus else reading.read_store(path)[0]
    # A rewording of a note with a secret would write the mask over the real value in the user's file.
    free = [memory for memory in memories if not (corpus and holds_mask(memory.content))]
    run = Run(judging.snapshot(work, free, (memory.id for memory in memories), path=str(path)), judge)
    run.through(CONSOLIDATE)
    proposals.accept_in(work, run, accept)
    changes, run_id = run.plan.changes, None
    found = (
        findings_in_files(work, corpus) if corpus else findings_in_store(work, [*run.snapshot.active.values()], path)
    )
    if corpus and apply and changes:
        run_id = corpus.apply(work, changes, "consolidate")
        with work.after_commit("the findings' line numbers are those before this run"):
            # In a folder, a retired note's file goes, and other notes may still link to it.
            found = findings_in_files(work, Corpus(work, path)) if found or path.is_dir() else []
    elif corpus and out:
        corpus.write(work, changes, out)
    elif out:
        output.write_memories(work, out, list(run.snapshot.active.values()))
    if apply:
        commit = Commit(run_id, changes, [])
        judging.settle(work, run, commit)
    report = judging.report(work, run, commit) if apply else judging.preview(work, run)
    report.findings = found
    return run, report
