"""MEMORY.md, the store's table of contents: one line for each active memory."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.reasons import because
from exomemory.store import layout
from exomemory.store.entries.draft import Draft
from exomemory.store.entries.entries import Past
from exomemory.store.entries.syntax import hide_nul, show_nul
from exomemory.text.normalise import clean, clip, one_line, title_of
from exomemory.text.secrets import mask

_SUMMARY_CHARS = 80
_ALIKE = 0.6  # the share of characters in common from which difflib calls two texts a close match
_MOST_COMPARISONS = 250_000  # of reworded lines with entries; a store of the original plugin needs a few hundred
_LINE = r"(?m)^[-*+•][ \xa0]++\[((?:\\.|[^\\\n])*?)\]\(([^()\n]*+)\)(.*)\n?"
_ID = r"<!-- id: ([\w-]+) -->\s*$"
_MARKUP = re.compile(r"[\\\[\]<`*]|(?<![^\W_])_|_(?![^\W_])")  # inside a word, `_` is no emphasis
_ESCAPED = re.compile(r"\\([\\\[\]<`*_])")
_IN_LINK = {" ": "%20", "(": "%28", ")": "%29", "#": "%23", "<": "%3C", "\n": "%0A"}

Placed = tuple[str, Memory]  # a memory and the file that holds it
PastOf = Callable[[Memory], Past]


class Line(NamedTuple):
    start: int
    end: int
    title: str
    file: str
    tail: str  # ` — summary [tags]`
    id: str | None  # the original plugin's lines have none

    @property
    def summary(self) -> str:
        return self._described()[0]

    @property
    def tags(self) -> tuple[str, ...]:
        return self._described()[1]

    def _described(self) -> tuple[str, tuple[str, ...]]:
        summary, tags = one_line(clean(self.tail)), ""
        if summary.endswith("]") and "[" in summary:
            summary, _, tags = summary[:-1].rpartition("[")
        words = re.split(r"[,、，;]", tags) if re.search(r"[,、，;]", tags) else tags.split()
        return summary.lstrip("—–-: ").strip(), tuple(word.strip() for word in words if word.strip())


def lines(text: str, ids: Container[str] | None = None) -> Iterator[Line]:
    """With `ids`, a line that plainly has another id is left out, which spares reading most of a long file."""
    for found in re.finditer(_LINE, text) if ids is None else _lines_that_may_have(text, ids):
        marker = re.search(_ID, found[3])
        title = _unescaped(found[1])
        tail = found[3][: marker.start()] if marker else found[3]
        file = found[2].partition("#")[0].removeprefix("./")
        for character, code in _IN_LINK.items() if "%" in file else ():
            file = file.replace(code, character)
        yield Line(*found.span(), one_line(title), file, tail.rstrip(), marker[1] if marker else None)


def _lines_that_may_have(text: str, ids: Container[str]) -> Iterator[re.Match[str]]:
    pattern, start = re.compile(_LINE), 0
    for line in text.split("\n"):
        _, marked, end = line.rpartition("<!-- id: ")
        key, _, rest = end.partition(" ")
        is_others = marked and rest in ("-->", "-->\r") and key.isalnum() and key not in ids
        if not is_others and (found := pattern.match(text, start)):
            yield found
        start += len(line) + 1


def _plain(text: str) -> str:
    return hide_nul(_MARKUP.sub(r"\\\g<0>", text))


def _unescaped(text: str) -> str:
    """The inverse of `_plain`."""
    return show_nul(_ESCAPED.sub(r"\1", text) if "\\" in text else text)


def _opening(memory: Memory) -> str:
    # Masked before it is clipped, which could leave half of a secret that was typed by hand.
    return clip(mask(memory.text[: _SUMMARY_CHARS * 4]).text.removeprefix("- "), _SUMMARY_CHARS)


def _tail(memory: Memory) -> str:
    summary = mask(memory.own_summary).text if memory.own_summary else _opening(memory)
    said = (
        not memory.own_summary and summary.startswith(memory.title.rstrip("…")) and len(summary) < len(memory.title) + 3
    )
    tags = f" [{_plain(one_line(', '.join(memory.tags)))}]" if memory.tags else ""
    return tags if said else f" — {_plain(one_line(summary))}{tags}"


def _title(memory: Memory) -> str:
    if memory.judged_by is not JudgedBy.USER:
        return memory.title
    safe = mask(memory.text)
    return title_of(safe.text) if safe.kinds and memory.title == title_of(memory.text) else mask(memory.title).text


def render(file: str, memory: Memory, tail: str | None = None) -> str:
    link = file if file in layout.FILES.values() else file.translate(str.maketrans(_IN_LINK))
    return f"- [{_plain(_title(memory))}]({link}){_tail(memory) if tail is None else tail} <!-- id: {memory.id} -->\n"


def tail_by_hand(line: Line, memory: Memory, past_of: PastOf) -> str | None:
    """The summary and tags on a memory's line if a person wrote them, and they are not left from an earlier text."""
    if not line.id or not line.tail or line.tail == _tail(memory):
        return None
    said, opening = _unescaped(line.summary), one_line(_opening(memory))
    if said not in ("", opening, memory.own_summary):
        past = past_of(memory)
        if line.tail == _tail(replace(memory, summary=past.summary)):
            return None
        is_edited = past.is_edited or line.title != _title(memory)
        alike = said.startswith(line.title.rstrip("…")) or SequenceMatcher(None, said, opening).ratio() > _ALIKE
        if said != one_line(past.summary) and not (is_edited and alike and not said.startswith(opening)):
            return line.tail
    tags = tuple(map(_unescaped, line.tags))
    return None if " ".join(tags) in ("", one_line(" ".join(memory.tags))) else _tail(replace(memory, tags=tags))


class _Table:
    """The lines of MEMORY.md, to be looked up by memory."""

    def __init__(self, text: str, ids: Container[str] | None) -> None:
        self.lines = list(lines(text, ids))
        self._marked: dict[str, list[Line]] = defaultdict(list)
        self._unmarked: dict[tuple[str, str | None, str | None], list[Line]] = defaultdict(list)
        for line in self.lines:
            if line.id:
                self._marked[line.id].append(line)
            else:
                summary = line.summary
                self._unmarked[line.file, line.title, summary].append(line)
                self._unmarked[line.file, line.title, None].append(line)
                self._unmarked.setdefault((line.file, None, summary), [line])
        self._claimed: set[object] = set()

    def of(self, file: str, memory: Memory) -> list[Line]:
        """The lines about `memory`. If several without an id fit it, a later memory that they fit gets only one."""
        summary = memory.own_summary or None
        keys = (file, memory.title, summary), (file, memory.title, None), (file, None, summary)
        key = next((key for key in keys if key in self._unmarked), keys[0])
        unmarked = self._unmarked.get(key, [])[: 1 if key in self._claimed else None]
        self._claimed.add(key)
        return self._marked.get(memory.id, []) + unmarked


def differs(old: Placed | None, new: Placed | None) -> bool:
    return render(*old) != render(*new) if old and new else bool(old or new)


def update(
    draft: Draft,
    edits: Sequence[tuple[Placed | None, Placed | None]],
    everything: Mapping[str, Placed] | None,
    past_of: PastOf,
) -> list[Change]:
    """Keep MEMORY.md in step with `edits`, each the active memory before and after.

    With `everything` (all active memories after the edits), also repair it, and return a change for each repair.
    """
    edited = {old[1].id for old, _ in edits if old}
    table = _Table(draft.text, None) if everything is not None else _Table(draft.text if edited else "", edited)
    gone: set[Line] = set()
    added: dict[str, tuple[str, str]] = {}
    for old, new in edits:
        own = table.of(*old) if old else []
        gone.update(own)
        if new:
            by_hand = tail_by_hand(own[0], old[1], past_of) if old and own else None
            added[new[1].id] = new[0], render(*new, by_hand)
    repairs = _repair(table, everything, gone, added, past_of) if everything is not None else []
    for line in gone:
        draft.replace(line.start, line.end, "")
    insert(draft, added.values())
    draft.keys = dict.fromkeys([*added, *(line.id for line in gone if line.id)])
    return repairs


def _is_current(line: Line, file: str, memory: Memory, past_of: PastOf) -> bool:
    if (line.file, line.title) != (file, _title(memory)):
        return False
    return line.tail == _tail(memory) or line.tail == tail_by_hand(line, memory, past_of)


def _repair(
    table: _Table,
    everything: Mapping[str, Placed],
    gone: set[Line],
    added: dict[str, tuple[str, str]],
    past_of: PastOf,
) -> list[Change]:
    reasons = []
    alive: set[Line] = set()
    unmatched_preference = False
    for file, memory in everything.values():
        own = [line for line in table.of(file, memory) if line not in gone]
        current = [line for line in own if not line.id or _is_current(line, file, memory, past_of)]
        alive.update({(line.title, line.file, line.tail, line.id): line for line in reversed(current)}.values())
        alive.update(line for line in current if not line.id)
        unmatched_preference |= memory.kind is Kind.PREFERENCE and memory.judged_by == "user" and not memory.own_summary
        if not current and memory.id not in added:
            gone.update(own)
            added[memory.id] = file, render(file, memory, tail_by_hand(own[0], memory, past_of) if own else None)
            reasons.append(because("updated_line" if own else "added_line", title=_title(memory), id=memory.id))
    for line in table.lines:
        # An unmarked line about a preference may be the only summary of one that shares no word with it.
        unsure = unmatched_preference and not line.id and line.file == layout.FILES[Kind.PREFERENCE]
        ours = line.file.partition("/")[0] in layout.SECTIONS
        if ours and not unsure and line not in alive and line not in gone:
            gone.add(line)
            is_repeat = line.id in everything
            reasons.append(because("dropped_repeated_line" if is_repeat else "dropped_stray_line", title=line.title))
    return [Change(Op.INDEX, because("repair_in", file=layout.CONTENTS, repair=r), JudgedBy.RULES) for r in reasons]


def insert(draft: Draft, added: Iterable[tuple[str, str]]) -> None:
    """Put each line, given with the file that it links to, at the end of its section."""
    sections = defaultdict(list)
    for file, line in added:
        sections[layout.SECTIONS[file.partition("/")[0]]].append(line)
    text = draft.text
    for section, new in sections.items():
        heading = text.find(f"## {section}")
        if heading < 0:
            draft.append(f"## {section}\n{''.join(new)}")
            continue
        last = end = text.find("\n#", heading) + 1 or len(text)
        while text[last - 1] in " \t\r\n":
            last -= 1
        if line_end := text.find("\n", last, end) + 1:
            draft.replace(line_end, line_end, "".join(new))
        else:
            for line in new:
                draft.append(line)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text.lower())) | set(re.findall(r"(?=([\u30a1-\u9fff]{2}))", text))


def adopt(memories: Sequence[Memory], unmarked: Sequence[Line]) -> dict[str, Memory]:
    """Memories of one file, by id, with the summary and tags that the original plugin kept only in MEMORY.md."""
    by_title: dict[str, deque[Line]] = defaultdict(deque)
    for line in unmarked:
        by_title[line.title].append(line)
    matched: dict[str, Line] = {}
    for memory in memories:
        if same := by_title.get(memory.title):
            matched[memory.id] = same.popleft() if len(same) > 1 else same[0]
    # A preference has no title of its own, and a model may have reworded any other: match those by their words.
    taken = {memory.title for memory in memories} | {memory.own_summary for memory in memories if memory.own_summary}
    spare = {
        line: _words(f"{line.title} {line.summary}") for line in unmarked if not taken & {line.title, line.summary}
    }
    if len(spare) * (len(memories) - len(matched)) > _MOST_COMPARISONS:
        spare = {}
    scores = [
        (-len(words & own), line, memory.id)
        for memory in memories
        if spare and memory.id not in matched and not memory.own_summary and memory.judged_by is JudgedBy.USER
        for own in [_words(memory.content)]
        for line, words in spare.items()
        if words & own and (memory.kind is Kind.PREFERENCE or memory.title in line.title or line.title in memory.title)
    ]
    for _, line, key in sorted(scores):
        if key not in matched and line in spare:
            del spare[line]
            matched[key] = line
    return {
        memory.id: replace(memory, summary=matched[memory.id].summary, tags=memory.tags or matched[memory.id].tags)
        for memory in memories
        if memory.id in matched
    }
