"""Joins a commit's version of a file with a hand edit that was saved while the commit was under way."""

from collections.abc import Mapping
from pathlib import Path

from exomemory.store import contents, layout
from exomemory.store.draft import Draft, checksum, read_text
from exomemory.store.entries import Page


def reconcile(target: Path, name: str, ours: bytes, keys: Mapping[str, int | None]) -> bytes:
    """The edited `target`, with the entries `keys` as `ours` has them. One that the person changed stays theirs."""
    draft = Draft(target, name)
    if keys and name == layout.CONTENTS:
        _join_lines(draft, read_text(ours)[0], keys)
    elif keys:
        _join_entries(draft, Page(name, read_text(ours)[0]), keys)
    return (draft.finish().data if draft.changed else layout.read(target)) or b""


def _join_entries(draft: Draft, ours: Page, keys: Mapping[str, int | None]) -> None:
    wanted = {key: ours.text[block.start : block.end] for key, _, _, block in ours.entries() if key in keys}
    for key, _, _, block in Page(draft.name, draft.text).entries():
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
        if line.id in keys and wanted.pop(line.id, None) is None:
            draft.replace(line.start, line.end, "")
    contents.insert(draft, [(line.file, ours[line.start : line.end]) for line in wanted.values()])
