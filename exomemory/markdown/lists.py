"""What starts a bullet, and which lines are labels of a list. Nothing is compiled on import, for the hooks' sake."""

import re

# Patterns, for use inside larger ones. A mark that people type only as a bullet needs no space after it.
BULLET = r"[-*+–][ \t\xa0\u3000]|[•・●◦▪‣][ \t\xa0\u3000]?"
STEP = r"\d{1,9}(?:[.)][ \t\xa0\u3000]|[．）])"
# A whole line that is set off as a heading is, without Markdown's `#`.
MARKED_LABEL = (
    r"(?:【[^【】\n]{1,80}】|[〈《＜〔［][^\n〉》＞〕］]{1,80}[〉》＞〕］]|\[[^\[\]\n]{2,80}\]|[■□◆◇▼▽][^\n]{1,80})"
    r"[:：]?[ \t\r\u3000]*+$"
)
_LABEL_OPENINGS = "【〈《＜〔［[■□◆◇▼▽"  # without one, a hook need not compile that pattern

LABEL_CHARS = 200  # every bullet gets a copy of its label, so a longer text stays in one note with its list
_WRAPPED_BYTES = 60  # nobody wraps a line sooner; in bytes, since a Japanese character is about twice as wide
_SHORT_LABEL_WORDS, _SHORT_LABEL_BYTES = 4, 45
_ENDS = tuple(".!?。！？")


def is_marked_label(line: str) -> bool:
    """`【禁止事項】` or `■ Never`: it labels all that follows, up to the next label or heading."""
    line = line.strip()
    return line.startswith(tuple(_LABEL_OPENINGS)) and re.match(MARKED_LABEL, line) is not None


def announces(line: str) -> bool:
    """Whether the form of a line, as in `Never:` or `**Never**`, shows that it labels what follows."""
    line = line.strip()
    bold = line.startswith("**") and line.endswith("**") and line.count("**") == 2
    return bold or ends_in_colon(line)


def ends_in_colon(line: str) -> bool:
    return line.rstrip().rstrip("*_").endswith((":", "："))


def is_heading(sentence: str) -> bool:
    """Whether a sentence is only there for those that follow: `## Staging`, `**Staging**`, `Never do these:`."""
    if sentence.endswith((":", "：", "**")) or is_marked_label(sentence):
        return True
    return sentence.startswith("#") and sentence.lstrip("#")[:1].isspace()


def is_short_label(line: str) -> bool:
    """A few words that are no sentence, such as `Forbidden on main`."""
    line = line.strip()
    short = len(line.split()) <= _SHORT_LABEL_WORDS and len(line.encode(errors="replace")) <= _SHORT_LABEL_BYTES
    return short and not line.endswith(_ENDS)


def labels_next_bullet(previous: str, line: str) -> bool:
    """Whether `line`, unindented between a bullet's line and the next bullet, is a label and not a wrapped line.

    Markdown reads it as part of the bullet above, which would turn `Forbidden` into the end of something allowed.
    """
    previous, line = previous.strip(), line.strip()
    if is_marked_label(line) or announces(line):
        return True
    cut = len(previous.encode(errors="replace")) >= _WRAPPED_BYTES and not previous.endswith(_ENDS)
    return not (cut or previous.endswith((",", "、")) or line[:1].islower())
