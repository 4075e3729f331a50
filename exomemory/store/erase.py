"""Destroying a memory: in its file, in MEMORY.md, in the history, the ledger, the log and every cache."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from exomemory.changes import Change, Op
from exomemory.errors import ExomemoryError, Notice
from exomemory.memory import JudgedBy, Memory, Status
from exomemory.reasons import because
from exomemory.store import delivery_log, erasures, layout
from exomemory.store.commit import history
from exomemory.store.entries.draft import Rewrite, as_bytes, read_file
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Selection
from exomemory.store.store import Store
from exomemory.text.decoding import decode
from exomemory.text.normalise import one_line, repeat_key

_EXCERPT_CHARS = 20  # a few words
_TELLING_CHARS = 8  # a shorter line, such as a code fence, says nothing about where it came from


def repeats_part_of(text: str, erased: Memory) -> bool:
    """Whether `text` still has the whole of an erased text, or any of its lines or sentences."""
    parts = [repeat_key(part) for part in re.split(r"\n|(?<=[.!?])\s|(?<=[。！？])", erased.text)]
    said = "".join(map(repeat_key, text.split("\n")))
    return "".join(parts) in said or any(part in said for part in parts if len(part.encode()) >= _TELLING_CHARS)


class TraceFinder:
    """Tells whether a record outside the Markdown holds something of an erased memory."""

    def __init__(self, memories: Sequence[Memory], ids: Iterable[str] = (), texts: Iterable[str] = ()) -> None:
        """`ids` and `texts` are for memories of which no more than that is known."""
        self.ids = [*(memory.id for memory in memories), *ids]
        wholes = {
            text for memory in memories for text in (memory.text, memory.title, memory.summary, memory.quote) if text
        }
        wholes.update(texts)
        wholes |= {cue for memory in memories for cue in memory.cues if len(cue.encode()) >= _TELLING_CHARS}
        lines = {line.strip() for text in wholes for line in text.split("\n")}
        telling = {line for line in lines if len(line.encode()) >= _TELLING_CHARS}
        self._in_text = telling | wholes | {f"id: {key} " for key in self.ids}
        # A short text or id counts only as a whole value, or erasing the memory `1` would empty the ledger.
        self._in_json = {json.dumps(text)[1:-1] for text in telling}
        self._in_json |= {json.dumps(text) for text in (*wholes, *self.ids)}
        self._in_json |= {json.dumps(f"“{text}”")[1:-1] for text in wholes}  # as a reason names a memory
        self._in_json |= {f"({key})" for key in self.ids}  # likewise, perhaps beside an earlier wording

    def in_text(self, text: str) -> bool:
        return any(needle in text for needle in self._in_text)

    def in_excerpt(self, text: str) -> bool:
        """`text` is on one line, and may have been cut short in the middle of a memory's words."""
        end = text.removesuffix("…")[-_EXCERPT_CHARS:]
        lines = [one_line(needle) for needle in self._in_text]
        return any(line in text or (len(end) >= _TELLING_CHARS and end in line) for line in lines)

    def in_json(self, encoded: str) -> bool:
        """`encoded` is what `json.dumps` gives by default."""
        return any(needle in encoded for needle in self._in_json)


def erase(store: Store, memory: Memory) -> None:
    """Destroy `memory` and its other forms. Memories that only share its words stay, and the user is told."""
    with store.locked():
        doomed = store.read(lambda index: _forms(index, index.get(memory.id) or memory))
        destroy(store, doomed, TraceFinder(doomed), erasures.new_file(map(erasures.Mark.of, doomed)))
    if others := [each.id for each in doomed if each.id != memory.id]:
        store.reader.notices.append(Notice("also_erased", f"its other forms were erased too: {', '.join(others)}"))
    tell_where_text_remains(store, [memory])


def tell_where_text_remains(store: Store, erased: Sequence[Memory]) -> None:
    found = store.read(lambda index: index.memories(archived=True))
    if holders := [each.id for each in found if any(memory.text in each.content for memory in erased)]:
        store.reader.notices.append(Notice("text_remains", f"other memories hold the same text: {', '.join(holders)}"))


def destroy(store: Store, doomed: Sequence[Memory], erased: TraceFinder, records: Mapping[str, bytes]) -> None:
    """Remove the `doomed` memories and every trace of `erased`, and write its `records`. The caller holds the lock."""

    def removals(index: Index) -> list[Change]:
        stored = tuple(filter(None, (index.get(each.id) for each in doomed)))
        return [Change(Op.REMOVE, because("erased"), JudgedBy.USER, stored)]

    # The repair drops any line of MEMORY.md that is still about the memory.
    _, rewrites = store.revise(removals, repair=True)
    # Once the id is gone, an interrupted erase cannot be run again. So the ledger is scrubbed first, and the commit
    # writes a file that makes the next read wipe the caches.
    store.reader.ledger.scrub(erased.in_json)
    delivery_log.erase(store.home, erased.ids, erased.in_excerpt)
    rewrites += [store.replacement(name, data) for name, data in records.items()]
    store.write([*rewrites, *_scrubbed_history(store.home, erased), Rewrite(layout.ERASING, b"")])


def _scrubbed_history(home: Path, erased: TraceFinder) -> Iterable[Rewrite]:
    """Each run's record without what holds one of the `erased`. Such a run is then undone entry by entry."""
    for run in history.names(home):
        old, signature = read_file(home / run.file)
        try:
            body = history.load(home, run)
        except ExomemoryError:
            yield Rewrite(run.file, None, old, signature)
            continue
        body["added"] = {key: value for key, value in body["added"].items() if key not in erased.ids}
        kept = [change for change in body["changes"] if not erased.in_json(json.dumps(change))]
        concerned, body["changes"] = kept != body["changes"], kept  # its files may then hold an earlier wording
        for file in body["files"]:
            if concerned or any(erased.in_text(decode(as_bytes(was)).text) for *_, was in file["splices"] or ()):
                file["splices"] = None
        if (new := json.dumps(body).encode()) != old:
            yield Rewrite(run.file, new, old, signature)


def _forms(index: Index, memory: Memory) -> list[Memory]:
    """`memory`, its earlier versions, all that was merged into it, and each relative that says nothing else."""
    family = {memory.id: memory}
    family |= {old.id: old for old in _earlier_versions(index, memory) if repeats_part_of(old.text, memory)}
    sources: dict[str, list[Memory]] = defaultdict(list)
    for merged in Selection(projects=None, statuses=[Status.MERGED]).memories(index):
        sources[merged.replaced_by or ""].append(merged)

    def ancestors(successor: Memory) -> Iterator[Memory]:
        waiting = [successor]
        while waiting:
            for source in sources.pop(waiting.pop().id, ()):
                waiting.append(source)
                yield source

    family |= {source.id: source for source in ancestors(memory)}
    seen, last = {memory.id}, memory
    while last.status is Status.MERGED and (last := index.get(last.replaced_by or "") or last).id not in seen:
        seen.add(last.id)
        rewritten = last.derived and all(source.id in family for source in sources.get(last.id, ()))
        relatives = [last, *ancestors(last)]
        family |= {each.id: each for each in relatives if _says_no_more(each, memory)}
        if rewritten:
            family[last.id] = last
    return list(family.values())


def _earlier_versions(index: Index, memory: Memory) -> list[Memory]:
    """Each edit of a file that is followed, or imported again, leaves the note as it was in the archive."""

    def is_version(old: Memory) -> bool:
        of_its_file = (old.followed and memory.followed) or (old.source and old.source == memory.source)
        return bool(of_its_file) and old.status is Status.SUPERSEDED

    found: dict[str, Memory] = {}
    later = [memory.id]
    while later:
        replaced = (row.memory for row in index.rows_with("replaced_by", later))
        earlier = {old.id: old for old in replaced if is_version(old) and old.id not in found}
        found |= earlier
        later = list(earlier)
    return list(found.values())


def _says_no_more(memory: Memory, other: Memory) -> bool:
    said = repeat_key(other.content)
    return all(repeat_key(re.sub(r"^\s*- ", "", line)) in said for line in memory.text.split("\n"))
