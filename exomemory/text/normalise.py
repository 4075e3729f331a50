"""The forms of a text that are stored, compared and used as its title."""

import re
import unicodedata

from exomemory.text.not_secret import safe_cut

try:  # hashlib would load OpenSSL first, which takes a hook 4 ms and is not used for this hash
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

TITLE_CHARS = 60
SUMMARY_CHARS = 200  # one line of a briefing

_LIST_MARK = re.compile(r"(?:#{1,6}|[-*+]|•|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(r"。|\. +[A-Z]")
# Hooks never use the rest, so they are compiled on first use.
_SURROGATE = "[\ud800-\udfff]"
# A space beside a CJK character carries no meaning: `API を` and `APIを` are the same words.
_LOOSE_SPACE = r"(?<=[^\x00-\u2fff]) | (?=[^\x00-\u2fff])"
_INDENT = r"\n([ \t\u3000]++)(?=\S)"
# Only width is folded. Full NFKC would also turn 10² into 102.
_WIDE_OR_NARROW = "[\uff01-\uffee]+"


def clean(text: str) -> str:
    """The text as it is stored: LF line ends, no outer whitespace, nothing that UTF-8 cannot hold."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    return text if text.isascii() else re.sub(_SURROGATE, "\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, length: int) -> str:
    """One line of at most `length` characters, cut at a space where one is near the end."""
    line = one_line(text)
    if len(line) <= length:
        return line
    space = line.rfind(" ", 0, length)
    return line[: safe_cut(line, space if space > length * 2 // 3 else length - 1)].rstrip(" ,;、") + "…"


def both_ends(text: str, size: int, gap: str) -> str:
    """`text`, or if it has over `size` bytes, its start and its end with `gap` between them."""
    data = text.encode("utf-8", "replace")
    ends = (data[: size // 2], data[-size // 2 :]) if len(data) > size else (data,)
    return gap.join(end.decode(errors="ignore") for end in ends)


def title_of(text: str) -> str:
    """A title for a text that has none."""
    return first_sentence(text, TITLE_CHARS)


def first_sentence(text: str, length: int = SUMMARY_CHARS) -> str:
    """The sentence that `text` starts with, clipped to `length`."""
    line = text.lstrip()[: length * 4].partition("\n")[0].strip()
    if mark := _LIST_MARK.match(line):
        line = line[mark.end() :]
    if (end := _SENTENCE_END.search(line, 1)) and end.start() >= 12:
        line = line[: end.start()]
    return clip(line, length)


def repeat_key(text: str) -> str:
    """Equal for texts that differ only in spaces, character width and end punctuation. Letter case counts.

    So does the indentation of the later lines, which in YAML, code or a nested list changes the meaning.
    """
    if "\n" in text and len(pieces := re.split(_INDENT, text.strip())) > 1:
        *earlier, last = pieces
        indented = zip(earlier[::2], earlier[1::2], strict=True)
        return "".join(f"{repeat_key(piece)}\n{indent}" for piece, indent in indented) + repeat_key(last)
    if text.isascii():
        key = one_line(text)
    else:
        folded = re.sub(_WIDE_OR_NARROW, lambda run: unicodedata.normalize("NFKC", run[0]), text)
        key = re.sub(_LOOSE_SPACE, "", one_line(unicodedata.normalize("NFC", folded)))
    bare = key.rstrip(".!。")
    # After a space or a slash a dot is part of a command or a path: `git add .`, `cd ../..`.
    return key if not bare or bare[-1] in " /\\" else bare


def word_edges(phrase: str) -> tuple[str, str]:
    """What a pattern needs before and after `phrase`, so as not to find it inside a longer English word."""
    before = "(?<![A-Za-z0-9])" if re.match("[A-Za-z0-9]", phrase[:1]) else ""
    after = "(?![A-Za-z0-9])" if re.match("[A-Za-z0-9]", phrase[-1:]) else ""
    return before, after


def reindents(one: str, other: str) -> bool:
    """Whether the two share a line, but not its indent."""
    first, second = ({line.rstrip() for line in text.split("\n")} for text in (one, other))
    return not {line.lstrip() for line in first - second}.isdisjoint(line.lstrip() for line in second - first)


def digest(*parts: object, size: int = 8) -> str:
    """A short, stable hash of `parts`, in hex."""
    data = "\x1f".join(map(str, parts)).encode("utf-8", "surrogatepass")
    return blake2b(data, digest_size=size).hexdigest()


# Control characters can move a terminal's cursor or set its title, and direction overrides can disguise what is shown.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """`text` with each character that a terminal would act on written out as an escape."""
    if text.replace("\n", "").isprintable():  # the usual case, which spares a hook compiling the pattern
        return text
    return re.sub(_UNSAFE, lambda unsafe: unsafe[0].encode("unicode_escape").decode(), text)
