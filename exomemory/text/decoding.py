"""Text from the bytes of a file, in whichever encoding an editor saved it. UTF-8 needs no detector."""

import re
from typing import NamedTuple

_USUAL = ("cp932", "euc_jp", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
# A word or two of Japanese fits these just as well, so they are candidates only if there is more to go on.
_OTHERS = ("gb18030", "big5", "cp949", "cp1251")
_ENOUGH_BYTES = 32  # outside ASCII
_LEAST_CONFIDENCE = 0.01  # below this on such a text, chardet names an encoding only because it accepts any byte
_UTF8_MARK = b"\xef\xbb\xbf"
# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = {
    b"\xff\xfe\0\0": "utf-32-le",
    b"\0\0\xfe\xff": "utf-32-be",
    b"\xff\xfe": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
}


class Decoded(NamedTuple):
    """`text` has no byte-order mark and keeps its line ends.

    `damaged` numbers, from 1, the lines with bytes that the encoding cannot read. They are in `text` as lone
    surrogates, so that `text.encode("utf-8", "surrogateescape")` writes them back. `binary`: not a text file at all.
    """

    text: str
    encoding: str
    damaged: tuple[int, ...] = ()
    binary: bool = False


def decode(data: bytes) -> Decoded:
    """Read any bytes; never raises."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return _read(data[len(mark) :], encoding)
    if data.startswith(_UTF8_MARK):
        return _read(data[len(_UTF8_MARK) :], "utf-8")._replace(encoding="utf-8-sig")
    plain = _read(data, "utf-8")
    if (not plain.damaged and b"\0" not in data) or _is_mostly_utf8(plain):
        return plain
    import chardet  # it takes several times as long to load as a hook may run

    is_long = len(data) - len(data.decode("ascii", "ignore")) >= _ENOUGH_BYTES
    candidates = _USUAL + _OTHERS if is_long else _USUAL
    sample = re.sub(rb"(?<!\0)\0{64,}", b"", data) or data  # a crash can leave a run of NULs in a text file
    guess = chardet.detect(sample, include_encodings=candidates, compat_names=False, no_match_encoding=None)
    encoding = None if is_long and guess["confidence"] < _LEAST_CONFIDENCE else guess["encoding"]
    if encoding and (encoding.startswith("utf") or (plain.damaged and not _is_stray(plain, encoding))):
        return _read(data, encoding)
    return plain._replace(binary=not (guess["mime_type"] or "text").startswith("text") and b"\0" in sample)


def _is_mostly_utf8(plain: Decoded) -> bool:
    """One bad line must not make the good ones be read, and then saved, in another encoding."""
    good = sum(not line.isascii() for line in plain.text.split("\n")) - len(plain.damaged)
    return good >= max(len(plain.damaged), 1) and plain.text.count("\0") <= good


def _is_stray(plain: Decoded, encoding: str) -> bool:
    """Any bytes are Western text to a detector, but þ, ÿ and real UTF-8 beside them are signs of damage."""
    return encoding == "cp1252" and bool(re.search("[\udcfe\udcff\u0800-\ud7ff]", plain.text))


def _read(data: bytes, encoding: str) -> Decoded:
    try:
        return Decoded(data.decode(encoding), encoding)
    except UnicodeDecodeError:
        is_wide = encoding.startswith(("utf-16", "utf-32"))  # half a code unit may be an ASCII byte, with no escape
        text = data.decode(encoding, "replace" if is_wide else "surrogateescape")
    lines = enumerate(text.split("\n"), 1)
    return Decoded(
        text, encoding, tuple(at for at, line in lines if ("\ufffd" in line if is_wide else is_damaged(line)))
    )


def is_damaged(text: str) -> bool:
    """Whether `text` holds bytes that could not be decoded."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False
