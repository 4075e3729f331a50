"""A file of preferences, where each bullet is an entry, and so is any other text that does not label a list."""

import re

from exomemory.memory import Kind
from exomemory.store import layout
from exomemory.store.entries.blocks import (
    ANY_PLACEHOLDER,
    APPENDED,
    BULLET,
    LIST_END,
    SAVED_BULLET,
    Block,
)
from exomemory.store.entries.syntax import HEADING

_TYPED_BULLET = rf"(?:{BULLET})(?!{APPENDED})[ \t]*+(?!{ANY_PLACEHOLDER})\S"
_HEADER = layout.header(layout.FILES[Kind.PREFERENCE]).strip()


def split(text: str, *, titled: bool = False) -> list[Block]:
    """The entries of `text`. With `titled`, a person chose the file's `# Title`, so it is context too."""
    saved = list(re.finditer(rf"(?m)^{SAVED_BULLET}", text))
    edges = [0, *(edge for each in saved for edge in each.span()), len(text)]
    if all(text[start:end].strip() in ("", _HEADER) for start, end in zip(edges[::2], edges[1::2], strict=True)):
        return [Block(*each.span(), "bullet") for each in saved]  # nobody has typed in it
    from exomemory.store.entries import typed_lists  # the Markdown reader takes a twentieth of a `remember` to load

    return typed_lists.entries(text, titled=titled)


def entry_at(text: str, start: int) -> Block | None:
    """The saved bullet that begins at `start`, without its context, and without reading the rest of the file."""
    if not (found := re.compile(SAVED_BULLET).match(text, start)):
        return None
    following = re.compile(rf"(?m)^{SAVED_BULLET}").search(text, found.end())
    return Block(start, start + split(text[start : following.end() if following else None])[0].end, "bullet")


def ends_in_context(text: str) -> bool:
    """Whether a bullet typed at the end of `text` would stand under a heading or a label."""
    return bool(_next_bullet(text).context)


def removal(text: str, block: Block) -> tuple[int, str]:
    """Where the text to remove with an entry ends, and what to put there so that the rest reads as it did."""
    if block.shape != "bullet":
        return block.end, f"{LIST_END}\n" * block.ends_list
    following = found.start() if (found := re.compile(r"\S").search(text, block.end)) else len(text)
    if text.startswith(LIST_END, following):
        return block.end, ""
    if re.compile(_TYPED_BULLET).match(text, following):
        # `- Never:` labels only a bullet that is right below it.
        closes_gap = following > block.end and _next_bullet(text[: block.end]).holds_label
        return following if closes_gap else block.end, ""
    is_appended = re.compile(APPENDED).match
    if is_appended(text, block.start) and is_appended(text, following):
        return block.end, ""
    runs_on = following == block.end and re.compile(rf"(?!{BULLET}|{HEADING}|<!--).").match(text, following)
    return block.end, f"{LIST_END}\n" * bool(runs_on or _next_bullet(text[: block.end]).holds_label)


def _next_bullet(text: str) -> Block:
    """A bullet typed at the end of `text`. Only the last section is read, and only if someone has typed in it."""
    start = text.rfind("\n#") + 1
    if re.compile(rf"(?m)^(?![\s#]|<!--|- {APPENDED}).").search(text, start):
        section = text[start:].rstrip()
    else:
        section = text[start:].partition("\n")[0]
    if section.startswith(_HEADER.partition("\n")[0]) and "\n" not in section:
        return Block(0, 0, "bullet")
    return split(f"{section}\n- typed\n", titled=text.startswith("#") and start > 0)[-1]
