"""Consolidating other tools' memory files where they are, with no store."""

from collections.abc import Sequence
from pathlib import Path

from exomemory.changes import Report
from exomemory.findings.collect import findings_in_files, findings_in_store
from exomemory.judge.protocol import Judge
from exomemory.pipeline import judging, proposals
from exomemory.pipeline.maintenance import CONSOLIDATE
from exomemory.pipeline.run import Run
from exomemory.sources import output, reading
from exomemory.sources.corpus import Corpus
from exomemory.store import layout
from exomemory.store.store import Commit
from exomemory.text.secrets import holds_mask
from exomemory.workspace import Workspace


def consolidate(
    work: Workspace,
    path: Path,
    judge: Judge,
    *,
    apply: bool = False,
    out: Path | None = None,
    accept: Sequence[str] = (),
) -> tuple[Run, Report]:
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
