"""How far a heading or a label reaches among preferences, so that a commit changes no other bullet's context."""

import re
from collections import deque

from exomemory.store.entries import labels
from exomemory.store.entries.blocks import LEAD_IN, Block, split
from exomemory.store.entries.escaping import HEADING
from exomemory.store.entries.labels import BULLET


def ends_in_context(text: str) -> bool:
    """Whether a bullet typed at the end of `text` would stand under a heading or a label."""
    start = text.rfind("\n#") + 1
    heading = text[start:].partition("\n")[0]
    names_file = heading.startswith("# ") and not re.search("(?m)^#", text[:start])
    if heading.startswith("#") and not names_file and labels.words(heading.lstrip("#")):
        return True
    prose = re.compile(rf"^(?![\s#]|<!--|{BULLET}).", re.M).search(text, start)  # most files have none to split
    if not prose:
        return False
    (last,) = deque(split(f"{text}\n- typed\n", bullets=True, dated=True, start=start), maxlen=1)
    return bool(last.context)


def separates_label_from_text(text: str, block: Block) -> bool:
    """Whether, without `block`, a label or bullet above it would read differently, or join what follows."""
    if block.shape != "bullet":
        return block.ends_list
    if labels.LABELLED.match(text, block.end):
        return False
    if prose := re.compile(rf"(\s*+)(?!{BULLET}|{HEADING}|<!--)\S").match(text, block.end):
        return not prose[1] or ends_in_context(text[: block.end])
    # A label without a colon is known only by the list under it.
    start = text.rfind("\n#", 0, block.start) + 1
    above = re.compile(rf"^(?![\s#]|<!--|{BULLET}|{LEAD_IN}).", re.M).search(text, start, block.end)
    return bool(above) and ends_in_context(text[: block.end])
