"""Joins a commit's version of a file with a hand edit that was saved while the commit was under way.

That is rare, so an ordinary commit does not load this module.
"""

from collections.abc import Mapping

from exomemory.store import layout
from exomemory.store.entries import contents
from exomemory.store.entries.draft import Draft, Rewrite, checksum, read_text
from exomemory.store.entries.entries import StoreFile


def reconcile(name: str, theirs: bytes, ours: bytes, keys: Mapping[str, int | None]) -> bytes:
    """The edited file, with the entries `keys` as `ours` has them. One that the person changed stays theirs."""
    if not keys:
        return theirs
    draft = Draft(name, theirs)
    if name == layout.CONTENTS:
        _join_lines(draft, read_text(ours)[0], keys)
    else:
        _join_entries(draft, StoreFile(name, read_text(ours)[0]), keys)
    return (draft.finish().data or b"") if draft.changed else theirs


def with_keys(rewrite: Rewrite) -> Rewrite:
    """A rewrite of a whole file, with the entries named that it changes, so that it can be reconciled too."""
    old, new = (_sums(rewrite.name, read_text(data or b"")[0]) for data in (rewrite.old, rewrite.data))
    return rewrite._replace(keys=tuple((key, old.get(key)) for key in old | new if old.get(key) != new.get(key)))


def _sums(name: str, text: str) -> dict[str, int | None]:
    if name == layout.CONTENTS:
        return {line.id: checksum(text[line.start : line.end]) for line in contents.lines(text) if line.id}
    return {
        key: checksum(text[block.start : block.end].strip()) for key, _, _, block in StoreFile(name, text).entries()
    }


def _join_entries(draft: Draft, ours: StoreFile, keys: Mapping[str, int | None]) -> None:
    def lines(text: str) -> str:
        return text if text.endswith("\n") else f"{text}\n"

    wanted = {key: lines(ours.text[block.start : block.end]) for key, _, _, block in ours.entries() if key in keys}
    for key, _, _, block in StoreFile(draft.name, draft.text).entries():
        if key not in keys:
            continue
        new = wanted.pop(key, None)
        if checksum(draft.text[block.start : block.end].strip()) != keys[key]:
            continue
        if new is None:
            draft.remove_paragraph(block.start, block.end)
        else:
            draft.replace(block.start, block.end, new)
    for key, new in wanted.items():
        if keys[key] is None:
            draft.append(new)


def _join_lines(draft: Draft, ours: str, keys: Mapping[str, int | None]) -> None:
    wanted = {line.id: line for line in contents.lines(ours) if line.id in keys}
    for line in contents.lines(draft.text):
        if line.id in keys:
            new = wanted.get(line.id)
            if new and (new.file, new.title) == (line.file, line.title):
                del wanted[line.id]
            else:
                draft.replace(line.start, line.end, "")
    ordinary = [line for line in wanted.values() if line.file.partition("/")[0] in layout.SECTIONS]
    contents.insert(draft, [(line.file, ours[line.start : line.end]) for line in ordinary])
