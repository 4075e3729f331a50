"""Deciding on waiting proposals."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from exomemory import arguments
from exomemory.changes import Change, Op, Report, subject
from exomemory.errors import InputError, Notice
from exomemory.memory import JudgedBy, new_id
from exomemory.note import Note
from exomemory.operations import curate
from exomemory.pipeline import drafting, proposals
from exomemory.pipeline.steps.merge.resolve import merged
from exomemory.pipeline.successor import inherit
from exomemory.reasons import because
from exomemory.sources.corpus import Corpus
from exomemory.store.entries.metadata import undescribed
from exomemory.store.index.database import Index
from exomemory.workspace import Workspace


def review(work: Workspace, accept: Sequence[str], reject: Sequence[str], edit: Mapping[str, str]) -> Report:
    """Apply `accept`, and `edit` with the user's own texts; drop `reject` for good. `proposals` is what still waits."""
    corpora = _corpora(work)
    waiting = _waiting(work, corpora)
    everything = [change for changes in waiting.values() for change in changes]
    declined = proposals.choose(everything, reject)
    chosen = {change.id: proposals.accepted(change) for change in proposals.choose(everything, accept)}
    for given, text in edit.items():
        (change,) = proposals.choose(everything, [given])
        chosen[change.id] = _with_text(work, change, text)
    if both := chosen.keys() & {change.id for change in declined}:
        raise InputError("bad_usage", f"proposal {min(both)} cannot be both accepted and rejected")
    report = Report(rejected=[replace(change, reason=because("rejected", reason=change.reason)) for change in declined])
    for path, changes in waiting.items():
        own = [chosen[change.id] for change in changes if change.id in chosen]
        if own and path is None:
            commit = work.store.commit("review", work.reader.read(partial(_up_to_date, changes=own)))
            report.run, own = commit.run, commit.applied
            report.rejected += commit.stale
        elif own and path:
            own = _apply_to_files(work, corpora[path], own, report)
        report.changes += own
    with work.after_commit("the list of proposals was not updated") if report.run else nullcontext():
        for path, changes in waiting.items():
            proposals.decline(work, [change for change in changes if change in declined], path)
        left = _waiting(work, _corpora(work)) if chosen or declined else waiting  # which drops those that were made
        report.proposals = [change for changes in left.values() for change in changes]
    return report


def _up_to_date(index: Index, changes: Sequence[Change]) -> list[Change]:
    """A merge also inherits the importance, tags and use that its sources gained while it waited."""
    fresh = []
    for change in changes:
        sources = list(filter(None, map(index.get, change.ids)))
        if change.op is Op.MERGE and change.outcome and subject(sources) == subject(change.before):
            heir = inherit(change.outcome, sources)
            if change.judged_by is JudgedBy.USER and heir.id not in change.ids:
                heir = undescribed(heir)  # the sources' summaries and cues may not fit the user's own text
            change = Change.succeed(Op.MERGE, sources, heir, change.reason, change.judged_by)
        fresh.append(change)
    return fresh


def _apply_to_files(work: Workspace, corpus: Corpus, changes: Sequence[Change], report: Report) -> list[Change]:
    """The changes that were made. Of two that concern one note, only the first can be."""
    used: set[str] = set()
    made = []
    for change in changes:
        if used.isdisjoint(change.ids):
            used.update(change.ids)
            made.append(change)
        else:
            report.rejected.append(proposals.overtaken(change))
    with work.after_commit(f"{corpus.path} was not changed") if report.run else nullcontext():
        report.run = corpus.apply(work, made, "review")
        return made
    return []


def _corpora(work: Workspace) -> dict[str, Corpus]:
    corpora = {}
    for path in proposals.paths(work):
        try:
            corpora[path] = Corpus(work, Path(path))
        except InputError as error:
            work.notices.append(Notice(error.code, f"dropped the proposals about {path}: {error.message}"))
            proposals.drop(work, proposals.waiting(work, path), path)
    return corpora


def _waiting(work: Workspace, corpora: Mapping[str, Corpus]) -> dict[str | None, list[Change]]:
    waiting: dict[str | None, list[Change]] = {None: proposals.waiting(work)}
    for path, corpus in corpora.items():
        now = {memory.id: memory for memory in corpus.memories}
        saved = proposals.waiting(work, path)
        waiting[path] = [c for c in saved if subject(now[key] for key in c.ids if key in now) == subject(c.before)]
        proposals.drop(work, [change for change in saved if change not in waiting[path]], path)
    return waiting


def _with_text(work: Workspace, change: Change, text: str) -> Change:
    """`change` with the user's own wording, which the guard does not check."""
    note, secrets = drafting.masked(Note(arguments.text(text)))
    work.tell_masked(secrets)
    reason, taken = because("accepted_with_edit", reason=change.reason), work.reader.read(lambda index: index.ids())
    if change.op in (Op.MERGE, Op.SUPERSEDE):
        return merged(change.before, note.text, JudgedBy.USER, reason, taken)
    result = curate.reworded(work, change.after[-1], note.text)
    # An update keeps its memory's id, and a proposal to add a memory waits until its id is in the store.
    if change.before and change.op is not Op.UPDATE:
        result = replace(result, id=new_id(result.id, note.text, taken=taken))
    return Change.succeed(change.op, change.before, result, reason, JudgedBy.USER)
