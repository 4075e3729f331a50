"""The recall tool: a search, one memory in full, or the briefing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from exomemory import switch
from exomemory.delivery import briefing
from exomemory.errors import ExomemoryError, InputError
from exomemory.memory import Memory
from exomemory.operations import lookup
from exomemory.recall import rendering
from exomemory.recall.rendering import Rendered, units
from exomemory.recall.search import Hit
from exomemory.server.call import answer, is_visible, warning
from exomemory.store.projects import ProjectNames
from exomemory.store.state.hooks import Matches
from exomemory.workspace import Workspace

_RESULTS = 10
_ROOM = 3000  # UTF-16 units of one search's result
_PASSAGES = 3  # the best matches have one; the others get a summary, so that more of them fit
_PASSAGE_ROOM, _SUMMARY_ROOM = 700, 180
# Claude Code cuts a result off at about 25,000 tokens. A Japanese character takes about one, and code half of one.
_PART_TOKENS = 22_000

_ALL_PROJECTS = "Also search the user's other projects. Only when the user asks for that."


def recall(
    query: Annotated[str, Field(description="Words or a question, in Japanese or English; or a memory's id.")] = "",
    limit: Annotated[int | None, Field(description="The most memories to return.", ge=1)] = None,
    archived: Annotated[bool, Field(description="Also search what was merged, replaced or forgotten.")] = False,
    all_projects: Annotated[bool, Field(description=_ALL_PROJECTS)] = False,
    part: Annotated[int, Field(description="With an id: which part of a very long note.", ge=1)] = 1,
) -> str:
    """Search the user's long-term memory: this project's notes and the global ones, best match first.

    It matches words, so if nothing fits, try synonyms or the other language. A long note comes as its summary and
    best passage; its id gives all of it. "recently" lists the newest notes, and no query gives the briefing.
    """

    def search(work: Workspace) -> Iterator[str]:
        if all_projects and not work.config.cross_project_recall:
            message = "the user's config.toml sets cross_project_recall = false; search without all_projects"
            raise InputError("cross_project_off", message)
        if named := _with_id(work, query, all_projects):
            yield from _whole(work, named, part)
        elif query.strip():
            only = lookup.Filter(all_projects)
            hits = lookup.recall(work, query, only, limit=limit or _RESULTS, archived=archived, touch=True)
            yield from _matches(work, [hit for hit in hits if not hit.weak])
        else:
            scope, today, room = work.scope, work.today, min(work.config.briefing_chars, _PART_TOKENS)
            chosen = work.reader.read(lambda index: briefing.choose(index, scope, today, room, limit=limit))
            yield chosen.text() or "No memories are saved for this project yet."
            if all_projects:
                yield "The briefing is this project's; give a query to search the others."

    return answer(search)


def _with_id(work: Workspace, query: str, all_projects: bool) -> Memory | None:
    """The memory whose whole id is `query`. The start of an id could as well be a word, such as `add` or `404`."""
    given = query.strip().strip("[]")
    try:
        memory = work.find(given)
    except InputError:
        return None
    if memory.id != given:
        return None
    if is_visible(work, memory):
        return memory
    return memory if all_projects and not switch.off_projects(work, [str(memory.project)]) else None


def _label(work: Workspace, memory: Memory) -> str:
    foreign = [] if is_visible(work, memory) else [f"project {ProjectNames(work.ledger).of(memory.project)}"]
    return rendering.label(memory, work.today, foreign)


def _whole(work: Workspace, memory: Memory, part: int) -> Iterator[str]:
    parts = _parts(rendering.safe(memory.content))
    if part > len(parts):
        raise InputError("bad_usage", f"{memory.id} has {len(parts)} part(s), so there is no part {part}")
    head = f"{_label(work, memory)} {rendering.flat(rendering.safe(memory.own_summary))}".rstrip()
    quote = [f"The user's words: {rendering.flat(rendering.safe(memory.quote))}"] if memory.quote and part == 1 else []
    yield rendering.frame([head, parts[part - 1], *quote], whole=True)
    if part < len(parts):
        yield f"This is part {part} of {len(parts)}; ask again with part {part + 1} for more."
    if memory.replaced_by:
        yield f"It lives on in {rendering.defused(memory.replaced_by)}."
    with suppress(ExomemoryError):  # a store that cannot be written can still be read
        Matches(work.ledger).note([memory], work.today)


def _parts(text: str) -> list[str]:
    starts, tokens = [0], 0.0
    for place, character in enumerate(text):
        tokens += 0.5 if character.isascii() else units(character)
        if tokens > _PART_TOKENS:
            starts.append(place)
            tokens = 0
    return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _matches(work: Workspace, hits: Sequence[Hit]) -> Iterator[str]:
    if not hits:
        yield "Nothing matched."
        return
    entries = [_match(work, hit, with_passage=place < _PASSAGES) for place, hit in enumerate(hits)]
    # The best match is given however many warnings it has.
    entries = [entries[0], *rendering.fit(entries[1:], _ROOM - rendering.FRAME_UNITS - units(entries[0].text))]
    yield rendering.framed(entries)
    if len(entries) < len(hits):
        yield f"{len(hits) - len(entries)} more did not fit; narrow the query."
    if not all(is_visible(work, hit.memory) for hit in hits):
        yield "To read another project's note by its id, set all_projects again."


def _match(work: Workspace, hit: Hit, *, with_passage: bool) -> Rendered:
    passage, room = (hit.passage, _PASSAGE_ROOM) if with_passage else ("", _SUMMARY_ROOM)
    entry = rendering.excerpt(hit.memory, passage, room, _label(work, hit.memory))
    return entry._replace(text="\n  ".join([entry.text, *map(warning, hit.warnings)]))
