"""Consolidating other tools' memory files where they are, with no store."""

from collections.abc import Sequence
from pathlib import Path

from exomemory.changes import Report
from exomemory.service import intake, maintain, output, proposals
from exomemory.service.corpus import Corpus
from exomemory.service.sweep import Sweep
from exomemory.service.workspace import Workspace
from exomemory.store import layout


def consolidate(
    work: Workspace, path: Path, *, apply: bool, out: Path | None, batch: bool, accept: Sequence[str]
) -> Report:
    corpus = None if layout.is_store(path) else Corpus(work, path)
    memories = corpus.memories if corpus else intake.read_store(path)[0]
    panel = maintain.merging_panel(work, batch=batch)
    sweep = Sweep(work, memories, (memory.id for memory in memories), panel, path=str(path))
    sweep.consolidate()
    sweep.accept(accept)
    changes, run = sweep.plan.changes, None
    if corpus and apply and changes:
        run = corpus.apply(work, changes, "consolidate")
    elif corpus and out:
        corpus.write(work, changes, out)
    elif out:
        output.write_memories(work, out, list(sweep.active.values()))
    report = sweep.report(changes, run=run)
    if apply:
        proposals.keep(work, report.proposals, str(path))
    if corpus:  # another store keeps its own marks, so its verdicts stay whole until they are applied there
        sweep.remember_judgements(applied=apply)
    return report
