"""The recall tool. Its docstring is the description that the model reads."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated

from pydantic import Field

from exomemory.errors import InputError, Notice
from exomemory.memory import Memory
from exomemory.recall import briefing
from exomemory.server.call import answer, find, warning
from exomemory.service import lookup
from exomemory.service.workspace import Workspace

_ROOM = 16_000  # UTF-16 units of one result; Claude Code cuts off at about 25,000 tokens, and Japanese takes one each
_HIT_CHARS = 2000
_WHOLE_CHARS = 15_000


def recall(
    query: Annotated[str, Field(description="Words or a question, in Japanese or English; or a memory's id.")] = "",
    limit: Annotated[int, Field(description="The most memories to return.", ge=1)] = 10,
    archived: Annotated[bool, Field(description="Also search what was merged, replaced or forgotten.")] = False,
) -> str:
    """Search the user's long-term memory: this project's notes and the global ones, best match first.

    It matches words, so if nothing fits, try synonyms or the other language. An id gives that memory in full, and
    no query gives the most valuable memories.
    """

    def search(work: Workspace) -> Iterator[str]:
        if named := _named(work, query):
            entry = briefing.entry(named, _WHOLE_CHARS, rest="the rest is too long for a tool; `exomemory show` has it")
            yield briefing.framed([entry])
            if named.replaced_by:
                yield f"It lives on in {briefing.defused(named.replaced_by)}."
            return
        if query.strip():
            hits = lookup.recall(work, query, lookup.Filter(), limit=limit, archived=archived, touch=True)
            found = [(hit.memory, hit.warnings) for hit in hits]
        else:
            scope, today = work.scope, work.today
            best = work.reader.read(
                lambda index: list(islice(briefing.by_value(index, scope, today), min(limit, _ROOM)))
            )
            found = [(memory, ()) for memory in best]
        entries = briefing.fit((_hit(memory, notices) for memory, notices in found), _ROOM)
        yield briefing.framed(entries) if found else "Nothing matched."
        if len(entries) < len(found):
            yield f"{len(found) - len(entries)} more did not fit; narrow the query."

    return answer(search)


def _named(work: Workspace, query: str) -> Memory | None:
    """The memory whose whole id is `query`. The start of an id could as well be a word, such as `add` or `404`."""
    given = query.strip().strip("[]")
    try:
        memory = find(work, given)
    except InputError:
        return None
    return memory if memory.id == given else None


def _hit(memory: Memory, notices: Sequence[Notice]) -> briefing.Rendered:
    entry = briefing.entry(memory, _HIT_CHARS)
    return entry._replace(text="\n  ".join([entry.text, *map(warning, notices)]))
