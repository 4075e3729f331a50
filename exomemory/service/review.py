"""Deciding on waiting proposals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from exomemory.changes import Change, Op, Report, subject
from exomemory.errors import InputError, Notice
from exomemory.memory import JudgedBy, Memory, new_id
from exomemory.note import Note
from exomemory.pipeline import encode, merge
from exomemory.service import arguments, proposals
from exomemory.service.standalone import Corpus
from exomemory.service.workspace import Workspace
from exomemory.text.normalise import title_of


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
    report = Report(rejected=[replace(change, reason=f"rejected by the user: {change.reason}") for change in declined])
    for path, changes in waiting.items():
        own = [chosen[change.id] for change in changes if change.id in chosen]
        if own and path is None:
            commit = work.store.commit("review", own)
            report.run, own = commit.run, commit.applied
            report.rejected += commit.stale
        elif own and path:
            own = _without_overlaps(own)
            report.run = corpora[path].apply(work, own, "review")
        report.changes += own
    proposals.settle(work, declined, declined=True)
    proposals.settle(work, report.changes)
    left = _waiting(work, _corpora(work)) if chosen or declined else waiting
    report.proposals = [change for changes in left.values() for change in changes]
    return report


def _corpora(work: Workspace) -> dict[str, Corpus]:
    corpora = {}
    for path in proposals.paths(work):
        try:
            corpora[path] = Corpus(work, Path(path))
        except InputError as error:
            work.notices.append(Notice(error.code, f"dropped the proposals about {path}: {error.message}"))
            proposals.settle(work, proposals.waiting(work, path))
    return corpora


def _waiting(work: Workspace, corpora: Mapping[str, Corpus]) -> dict[str | None, list[Change]]:
    waiting: dict[str | None, list[Change]] = {None: proposals.waiting(work)}
    for path, corpus in corpora.items():
        now = {memory.id: memory for memory in corpus.memories}
        saved = proposals.waiting(work, path)
        waiting[path] = [c for c in saved if subject(now[key] for key in c.ids if key in now) == subject(c.before)]
        proposals.settle(work, [change for change in saved if change not in waiting[path]])
    return waiting


def _without_overlaps(changes: Sequence[Change]) -> list[Change]:
    used: set[str] = set()
    kept = []
    for change in changes:
        if used.isdisjoint(change.ids):
            used.update(change.ids)
            kept.append(change)
    return kept


def _with_text(work: Workspace, change: Change, text: str) -> Change:
    """`change` with the user's own wording, which the guard has no say in."""
    note, secrets = encode.masked(Note(arguments.text(text)))
    work.tell_masked(secrets)
    reason, taken = f"edited by the user: {change.reason}", work.reader.read(lambda index: index.ids())
    if change.op in (Op.MERGE, Op.SUPERSEDE):
        return merge.merged(change.before, note.text, JudgedBy.USER, reason, taken)
    result: Memory = change.after[-1]
    title = result.title if "title" in result.fixed else title_of(note.text)
    result = replace(result, id=new_id(result.id, note.text, taken=taken), text=note.text, title=title)
    return Change.succeed(change.op, change.before, result, reason, JudgedBy.USER)
