"""What a passage stands under inside its own note. Without that, a bullet under `## Never` would read as advice."""

import re
from itertools import pairwise

from exomemory.text.lists import (
    BULLET,
    LABEL_CHARS,
    STEP,
    announces,
    is_marked_label,
    is_short_label,
    labels_next_bullet,
)
from exomemory.text.normalise import clip
from exomemory.text.sentences import sentences

_MARK = rf"(?P<indent>\s*+)(?:(?P<heading>#{{1,6}})\s|(?P<item>{BULLET}|{STEP})|(?P<fence>`{{3,}}+(?!.*`)|~{{3,}}+))?"
# Labels nest in this order, after the six levels of heading. A bullet is deeper by its indent.
_MARKED, _LEAD_IN, _ITEM = 7, 8, 9


def labels_above(text: str, passage: str) -> list[str]:
    """The headings, label, lead-in and outer bullets above `passage`, outermost first."""
    start = text.find(passage.removesuffix("…"))
    if start <= 0:
        return []
    *before, own = text[: start + len(passage.partition("\n")[0])].split("\n")
    above: dict[int, str] = {}  # by depth
    fence, announced = "", False
    for at, (previous, line) in enumerate(pairwise(["", *before, own])):
        mark, bare = re.match(_MARK, line), line.strip()
        if not mark or not bare:
            continue
        if fence or mark["fence"]:
            fence = mark["fence"] if not fence else "" if bare.startswith(fence) else fence
            continue
        words, deepest = line[mark.end() :].strip(), max(above, default=0)
        if mark["heading"]:
            depth = len(mark["heading"])
        elif mark["item"]:
            depth = _ITEM + len(mark["indent"])
            words = words if announces(words) or is_short_label(words) else ""
        elif is_marked_label(line):
            depth = _MARKED
        elif deepest >= _ITEM and (mark["indent"] or (previous.strip() and not labels_next_bullet(previous, line))):
            continue  # the rest of a bullet
        elif announced and at == len(before):
            break  # the passage is the paragraph that a lead-in announced
        else:
            if previous.strip() and deepest == _LEAD_IN:
                words = f"{above[_LEAD_IN][-LABEL_CHARS:]} {words}"  # the next line of the same paragraph
            depth = _LEAD_IN
        announced = depth == _LEAD_IN and announces(line)
        above = {outer: label for outer, label in above.items() if outer < depth}
        if at < len(before):
            above[depth] = words
    return [_tidy(label) for label in above.values() if any(map(str.isalnum, label))]


def _tidy(label: str) -> str:
    """Of a long paragraph, the last sentence says most about what follows."""
    return clip(label if len(label) <= LABEL_CHARS else sentences(label)[-1], LABEL_CHARS).replace("**", "")
