"""The memory that takes the place of several, and what it inherits from each of them."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace

from exomemory.memory import JudgedBy, Kind, Memory, is_event, new_id
from exomemory.text.compare.specifics import specifics
from exomemory.text.compare.values import day_value
from exomemory.text.compare.words import language
from exomemory.text.normalise import clean, repeat_key, title_of
from exomemory.trigger import MOST_TRIGGERS

# Only episodes expire, and preferences are delivered to every session.
_LASTING = (Kind.EPISODE, Kind.KNOWLEDGE, Kind.DECISION, Kind.PREFERENCE)


def author_of(text: str, sources: Sequence[Memory]) -> Memory | None:
    """The source that has `text` as its own text, if any. A judge that quotes a memory may leave its title off."""
    key = repeat_key(text)
    whole = [source for source in sources if repeat_key(source.content) == key]
    candidates = whole or [source for source in sources if repeat_key(source.text) == key]
    return max(candidates, key=lambda source: source.pinned, default=None)


def shared_title(sources: Sequence[Memory]) -> str:
    """The context that a person gave all of `sources`. Their successor inherits it, so its text need not repeat it."""
    titles = {source.title if "title" in source.fixed else "" for source in sources}
    return titles.pop() if len(titles) == 1 else ""


def without_title(title: str, text: str) -> str:
    """`text` without `title`, which a judge may have put before it."""
    return re.sub(rf"\A{re.escape(title)}(?:\n|: )\s*", "", text) if title else text


def successor(sources: Sequence[Memory], text: str, judged_by: JudgedBy, taken: Container[str]) -> Memory:
    """The source that already has `text`, or else a new memory. Either way it inherits from all the sources."""
    author = author_of(text, sources)
    title = shared_title(sources)
    written = without_title(title, author.content if author else clean(text))
    dated = _with_dates(written, sources)
    if author and dated == written:
        return inherit(author, sources)
    memory_id = new_id(*sorted(source.id for source in sources), taken=taken)
    first = sources[0]
    new = Memory(
        memory_id, first.kind, title_of(written), dated, first.importance, project=first.project, judged_by=judged_by
    )
    if title:
        new = replace(new, title=title, fixed=("title",))
    return inherit(derived(new, sources), sources)


def derived(new: Memory, sources: Sequence[Memory]) -> Memory:
    """`new`, marked as made from `sources`. It needs labelling only if one of them still did."""
    is_labelled = all(source.judged_text or source.judged_by is JudgedBy.USER for source in sources)
    return replace(new, derived=True, judged_text=new.text_digest if is_labelled else "")


def inherit(heir: Memory, sources: Sequence[Memory]) -> Memory:
    """`heir`, no less important, lasting or findable than any of `sources`."""
    everyone = [heir, *sources]
    kind = max((source.kind for source in sources), key=_LASTING.index)
    importance = max(source.importance for source in sources)
    ends = [source.expires for source in sources if source.expires]
    fixed = [
        *heir.fixed,
        *("kind" for source in sources if "kind" in source.fixed and source.kind is kind),
        *("importance" for source in sources if "importance" in source.fixed and source.importance == importance),
    ]
    cited = next((memory for memory in everyone if memory.source), heir)  # a quotation stays with its conversation
    heir = replace(
        heir,
        kind=kind,
        importance=importance,
        fixed=_distinct(fixed),
        tags=_distinct(tag for memory in everyone for tag in memory.tags),
        keywords=_distinct(word for memory in everyone for word in memory.keywords),
        cues=_distinct(cue for memory in everyone for cue in memory.cues),
        expires=max(ends) if len(ends) == len(sources) else None,
        files=_files(everyone),
        refs=max(memory.refs for memory in everyone),
        last_ref=max((memory.last_ref for memory in everyone if memory.last_ref), default=None),
        date=max((memory.date for memory in everyone if memory.date), default=None),
        pinned=any(memory.pinned for memory in everyone),
        source=cited.source,
        quote=cited.quote,
        summary=next((memory.own_summary for memory in everyone if memory.own_summary), ""),
        finished=all(source.finished for source in sources),
    )
    return with_triggers_and_mute(heir, sources)


def with_triggers_and_mute(heir: Memory, sources: Sequence[Memory]) -> Memory:
    """`heir` with the triggers of the unmuted `sources`. It is muted only if each of their texts was."""
    muted = {repeat_key(source.text) for source in sources if source.muted}
    unmuted = [source for source in sources if repeat_key(source.text) not in muted]
    givers = [heir, *(unmuted or sources)]
    by_hand = ["triggers" for memory in givers if "triggers" in memory.fixed]
    return replace(
        heir,
        triggers=tuple(dict.fromkeys(trigger for memory in givers for trigger in memory.triggers))[:MOST_TRIGGERS],
        fixed=_distinct([*heir.fixed, *by_hand]),
        muted=not unmuted,
    )


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


def _files(memories: Sequence[Memory]) -> tuple[str, ...]:
    """One `path@hash` a path, from the newest memory that names it: an older hash would warn for ever."""
    oldest_first = sorted(memories, key=lambda memory: memory.date.toordinal() if memory.date else 0)
    return tuple(
        {entry.rpartition("@")[0] or entry: entry for memory in oldest_first for entry in memory.files}.values()
    )


def _with_dates(text: str, sources: Sequence[Memory]) -> str:
    """A successor has only the latest date, so the dates of earlier events are added to its text."""
    days = {source.date for source in sources if source.date and is_event(source)}
    latest = max((source.date for source in sources if source.date), default=None)
    if days <= {latest}:
        return text
    given = specifics(text).given
    if all(given.issuperset(day_value("", day.year, day.month, day.day).needs) for day in days):
        return text
    label = "記録日" if language(text) == "ja" else "Recorded"
    separator = "\n" if "\n" in text else " "
    return f"{text}{separator}({label}: {', '.join(map(str, sorted(days)))})"
