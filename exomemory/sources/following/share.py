"""Giving a memory to the team: a file in the repository, which the memory follows from then on."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from exomemory import git, switch
from exomemory.changes import Change, Op
from exomemory.errors import InputError, Notice
from exomemory.judge.protocol import Chain
from exomemory.markdown.front_matter import field_line
from exomemory.memory import JudgedBy, Kind, Memory, Origin
from exomemory.pipeline import drafting
from exomemory.pipeline.labelling import Labelling
from exomemory.project import Project
from exomemory.reasons import because
from exomemory.sources import output
from exomemory.sources.following import files, follow
from exomemory.sources.following.changed import changed
from exomemory.sources.following.update import SourceUpdate
from exomemory.sources.following.watch import Watch, locked
from exomemory.sources.formats.auto_memory import index_line
from exomemory.sources.formats.paths import leads_out
from exomemory.sources.formats.source import TextFile
from exomemory.store import undo
from exomemory.store.entries.draft import Rewrite, read_file
from exomemory.store.followed import TEAM_FOLDER
from exomemory.text.normalise import one_line, title_of
from exomemory.workspace import Workspace

# Teammates add their lines at the same place in the index, and git would call that a conflict.
_ATTRIBUTES, _MERGE_BOTH = ".gitattributes", b"/MEMORY.md merge=union"
_FROM_FILE = ("kind", "summary", "title")

# Words that YAML reads as text without quotes: they start with a letter, and hold none of its marks.
_PLAIN = re.compile(r"(?i)(?!(?:true|false|yes|no|on|off|null|y|n)$)[^\W\d_](?:(?!: | #)[^\x00-\x1f\x7f-\x9f])*(?<!:)")


@dataclass(frozen=True)
class Shared:
    memory: Memory
    path: str  # of its file
    run: str | None  # None: it was in the repository already

    def to_json(self) -> dict[str, Any]:
        return {"memory": self.memory.to_json(), "path": self.path, "run": self.run}


def share(work: Workspace, memory: Memory, *, even_global: bool = False) -> Shared:
    project = check(work, memory)
    if memory.origin is Origin.REPOSITORY:
        return Shared(memory, memory.source or "", None)
    if memory.project is None and not even_global:
        raise InputError("not_confirmed", global_warning(memory))
    folder, public = project.root / TEAM_FOLDER, _public(work, memory, project)
    with locked(work.home):
        path, run = _write(work, folder, public)
        try:
            watch = follow.watch_for(work, folder)
            change = _becoming_followed(work, watch, memory, path)
            if work.store.commit("share", [change], continues=run).stale:
                raise InputError("conflict", f"{memory.id} was changed by something else just now; try again")
        except InputError:
            undo.undo(work.store, run)
            raise
        follow.register(work, watch, "share", run)
        with work.after_commit(f"the other notes in {folder} were not read"):
            SourceUpdate(work, watch, changed(work, watch)).save("share", Labelling(work, Chain()), run)
    if memory.pinned:
        work.notices.append(Notice("now_the_repositorys", "a repository's note is never pinned, so this no longer is"))
    if git.ask(project.root, "check-ignore", "--", str(path)):
        work.notices.append(Notice("ignored_by_git", f"git ignores {path}, so it reaches nobody until that changes"))
    return Shared(work.find(change.after[-1].id), str(path), run)


def check(work: Workspace, memory: Memory) -> Project:
    """The project whose repository `memory` can be shared in."""
    switch.require_on(work)
    if not work.project:
        raise InputError("no_project", f"{work.cwd} is not in a git repository, so there is nowhere to share it")
    if not memory.active:
        raise InputError("not_active", f"{memory.id} is {memory.status}; `exomemory restore` it first")
    if memory.project not in (None, *work.scope):
        raise InputError("other_project", f"{memory.id} belongs to {memory.project}; share it from that repository")
    for path in (TEAM_FOLDER, TEAM_FOLDER / "MEMORY.md", TEAM_FOLDER / _ATTRIBUTES):
        if leads_out(work.project.root / path, work.project.root):
            message = f"{work.project.root / path} leads out of the repository by a link, so nothing is written there"
            raise InputError("link_leads_out", message)
    return work.project


def global_warning(memory: Memory) -> str:
    return (
        f"{memory.id} is global, so it may be personal or about other work. Once it is shared, everyone with this "
        "repository can read it, and your other projects no longer see it"
    )


def _public(work: Workspace, memory: Memory, project: Project) -> Memory:
    """`memory` without secrets, and with this machine's paths made relative to the repository or the home folder."""
    folders = {str(project.root): ".", str(Path.home()): "~", os.path.realpath(Path.home()): "~"}

    def portable(text: str) -> str:
        for folder, short in sorted(folders.items(), key=lambda item: -len(item[0])):
            if len(Path(folder).parts) > 1:
                text = re.sub(rf"(?<![\w.~/-]){re.escape(folder)}(?![\w-]|\.\w)", short, text, flags=re.A)
        return text

    safe = output.masked(work, memory)
    public = replace(safe, text=portable(safe.text), title=portable(safe.title), summary=portable(safe.own_summary))
    if public != safe:
        work.notices.append(Notice("paths_shortened", "this machine's paths now start with ./ or ~/"))
    # A title that was cut from the text may end in half a path or half a secret.
    return replace(public, title=title_of(public.text)) if memory.title == title_of(memory.text) else public


def _write(work: Workspace, folder: Path, memory: Memory) -> tuple[Path, str | None]:
    stem, index = output.file_stem(memory), folder / "MEMORY.md"
    while os.path.lexists(path := folder / f"{stem}.md"):
        stem += "-2"
    with work.store.locked():
        old, signature = read_file(index)
        listed = _with_index_line(None if old is None else TextFile(index), memory, stem)
        rewrites = [Rewrite(str(path), _topic_file(memory, stem)), Rewrite(str(index), listed, old, signature)]
        rules, signature = read_file(folder / _ATTRIBUTES)
        if _MERGE_BOTH not in (rules or b"").splitlines():  # first, so that the team's own lines overrule it
            rewrites.append(
                Rewrite(str(folder / _ATTRIBUTES), b"%s\n%s" % (_MERGE_BOTH, rules or b""), rules, signature)
            )
        return path, work.store.record("share", [], rewrites)


def _becoming_followed(work: Workspace, watch: Watch, memory: Memory, path: Path) -> Change:
    """The memory takes the text and context that its file is read with, and keeps its use and labels."""
    notes = files.read(watch).notes.get(os.path.realpath(path), [])
    if len(notes) != 1:
        raise InputError("bad_record", f"{memory.id} is not shared: {path} would not be read back as one note")
    draft = drafting.draft(drafting.masked(notes[0])[0], work.project_id, work.today)
    new = replace(
        memory,
        text=draft.text,
        title=draft.title,
        summary=draft.own_summary,
        fixed=tuple(sorted({*draft.fixed, *(name for name in memory.fixed if name not in _FROM_FILE)})),
        source=draft.source,
        origin=Origin.REPOSITORY,
        project=memory.project or work.project_id,
        pinned=False,
        derived=False,
    )
    if new.text == memory.text:
        return Change(Op.UPDATE, because("shared_by_user"), JudgedBy.USER, (memory,), (new,))
    # The private wording goes to the archive, whole.
    new = drafting.with_free_id(replace(new, id=draft.id, seq=0), work.reader.read(lambda index: index.ids()))
    return Change.succeed(Op.SUPERSEDE, [memory], new, because("shared_by_user"), JudgedBy.USER)


def _topic_file(memory: Memory, stem: str) -> bytes:
    """A file that people and Claude Code read without exomemory.

    Without the id, the use and the labels, which are the user's own. Claude Code's `type` cannot tell every kind.
    """
    fields = {"name": _title(memory) or stem, "description": one_line(memory.summary)}
    if memory.date and memory.kind in (Kind.EPISODE, Kind.DECISION):
        fields["date"] = memory.date.isoformat()
    if memory.expires:
        fields["expires"] = memory.expires.isoformat()
    front_matter = "".join(_field(key, value) for key, value in fields.items())
    kind = "  type: feedback\n" if memory.kind is Kind.PREFERENCE else f"  type: project\n  kind: {memory.kind}\n"
    return f"---\n{front_matter}metadata:\n{kind}---\n\n{memory.text}\n".encode()


def _with_index_line(index: TextFile | None, memory: Memory, stem: str) -> bytes:
    """MEMORY.md with one more line. The others keep their bytes."""
    line = index_line("- ", f"{stem}.md", stem, one_line(memory.summary))
    if index is None:
        return line.encode()
    gap = "\n" if index.text and index.text[-1] not in "\r\n" else ""
    return index.edited([(len(index.text), len(index.text), gap + line)])


def _title(memory: Memory) -> str:
    """The context that a person wrote, without which the text may mean something else."""
    return memory.title if memory.content != memory.text else ""


def _field(key: str, value: str) -> str:
    plain = _PLAIN.fullmatch(value) or key in ("date", "expires")
    return f"{key}: {value}\n" if plain and value.isprintable() else field_line(key, value)
