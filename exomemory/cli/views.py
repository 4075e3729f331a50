"""Memories and reports, as a person reads them in a terminal."""

from collections.abc import Sequence
from contextlib import closing

import click

from exomemory import config
from exomemory.changes import Change, Op, Report
from exomemory.cli.terminal import say, styled
from exomemory.memory import Memory
from exomemory.recall.rendering import caveats, description, place_of
from exomemory.store.projects import ProjectNames
from exomemory.store.state.ledger import Ledger

_PREVIEW_LINES = 6
_SHOWN_FIELDS = ("kind", "importance", "title", "tags", "project", "pinned", "refs", "expires")


def count(number: int, thing: str, things: str = "") -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


def when(time: str | None) -> str:
    """An ISO time, to the minute."""
    return time[:16].replace("T", " ") if time else "never"


def how_to_undo(run: str | None) -> str:
    return f"To undo it: exomemory undo {run}" if run else ""


def headline(memory: Memory) -> str:
    facts = [memory.kind.value, f"importance {memory.importance}", str(memory.date or "")]
    facts += [project_name(memory.project), *caveats(memory, config.now().date()), "muted" * memory.muted]
    return f"{styled(memory.id, fg='cyan')}  {styled(', '.join(filter(None, facts)), dim=True)}"


def body(memory: Memory, *, whole: bool = False) -> None:
    lines = memory.content.split("\n")
    for line in lines if whole else lines[:_PREVIEW_LINES]:
        say(f"  {styled(line)}")
    if not whole and (more := len(lines) - _PREVIEW_LINES) > 0:
        say(styled(f"  … {count(more, 'more line')}: exomemory show {memory.id}", dim=True))


def triggers(memory: Memory) -> None:
    for trigger in memory.all_triggers:
        say(styled(f"{'trigger':10}", dim=True), styled(str(trigger)))


def match(memory: Memory, passage: str) -> None:
    """A short memory whole, or else what it is about and the passage that matched."""
    if not passage or passage == memory.text:
        if about := description(memory):
            say(f"  {styled(about, bold=True)}")
        body(memory, whole=bool(passage))
        return
    about = memory.own_summary or ("" if memory.text.startswith(passage) else memory.summary)
    for line in filter(None, (memory.context, about)):
        say(f"  {styled(line, bold=True)}")
    if under := place_of(memory, passage):
        say(styled("  │", dim=True), styled(f"({under})", bold=True))
    for line in filter(str.strip, passage.split("\n")):
        say(styled("  │", dim=True), styled(line))
    say(styled(f"  … {count(len(memory.text), 'character')} in all: exomemory show {memory.id}", dim=True))


def change(item: Change, *, made: bool = True) -> None:
    """One change as a diff: what leaves, what stays and what comes."""
    say(styled(item.op.value, bold=True), styled(f"[{item.id}, by {item.judged_by}]", dim=True), styled(item.reason))
    after = {memory.id: memory for memory in item.after}
    for old in item.before:
        new = after.pop(old.id, None)
        if not made or (new and new.active == old.active and new.content == old.content):
            _lines("=", old, None)
        else:
            if old.active or not (new and new.active):
                _lines("-", old, "red")
            if new and new.active:
                _lines("+", new, "green")
        if made and new and (fields := _changed_fields(old, new)):
            say(styled(f"    {fields}", dim=True))
    for new in after.values():
        if any(new.content == old.content for old in item.before):
            say(styled(f"  + {new.id}  (the same text, as {new.kind})", fg="green"))
        else:
            _lines("+", new, "green")


def _changed_fields(old: Memory, new: Memory) -> str:
    before, after = old.to_json(), new.to_json()
    return "; ".join(f"{name}: {before[name]} → {after[name]}" for name in _SHOWN_FIELDS if before[name] != after[name])


def _lines(sign: str, memory: Memory, colour: str | None) -> None:
    for number, line in enumerate(memory.content.split("\n")):
        name = memory.id if number == 0 else " " * len(memory.id)
        say(styled(f"  {sign} {name}  {line}".rstrip(), **({"fg": colour} if colour else {})))


def report(result: Report, *, preview: str = "", accept: str = "exomemory review") -> None:
    """`preview` says what was not written and how to write it. `accept` is the way to accept a proposal."""
    _section("", result.changes)
    _section(f"Waiting for your consent ({accept}):", result.proposals)
    _section("Not done:", result.rejected, made=False)
    facts = [count(len(result.changes), "change") if result.changes else "Nothing to change"]
    if result.proposals:
        facts.append(count(len(result.proposals), "proposal"))
    if result.pending:
        facts.append(f"{count(result.pending, 'question')} left for Claude")
    if result.calls:
        facts.append(f"{count(result.calls, 'call')} to Claude for ${result.cost_usd:.4f}")
    ending = how_to_undo(result.run) or (preview if result.changes else "")
    say(styled(", ".join(facts) + "."), styled(ending))


def _section(title: str, changes: Sequence[Change], *, made: bool = True) -> None:
    if title and changes:
        say(styled(title, bold=True))
    for item, following in zip(changes, [*changes[1:], None], strict=False):
        change(item, made=made)
        if not (following and item.op is following.op is Op.INDEX):
            say()


def project_name(project: str | None) -> str:
    """The names are read from the ledger once, and kept for the rest of the command."""
    if project is None:
        return "global"
    this_command = click.get_current_context().meta
    if __name__ not in this_command:
        with closing(Ledger(config.default_home(), [])) as ledger:
            this_command[__name__] = ProjectNames(ledger)
    names: ProjectNames = this_command[__name__]
    return names.of(project)
