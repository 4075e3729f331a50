"""Text from the bytes of a file, in whichever encoding an editor saved it. UTF-8 needs no detector.

chardet makes every guess. The rest tells a file in another encoding from a UTF-8 file with a few damaged bytes, which
chardet cannot: it would name some encoding for the whole, and the next save would then garble the good lines too.
"""

import re
from typing import NamedTuple

_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_USUAL = ("cp932", "euc_jp", "cp1252")
# A word or two of Japanese fits these just as well, so they are candidates only if there is more to go on.
_OTHERS = ("gb18030", "big5", "cp949", "cp1251")
_ENOUGH_BYTES = 32  # outside ASCII
# Almost any bytes can be read as Western text, but þ, ÿ and real UTF-8 beside them are signs of damage.
_NOT_WESTERN = "[\udcfe\udcff\u0800-\ud7ff]"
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
    for mark, wide in _MARKS.items():
        if data.startswith(mark):
            return _read(data[len(mark) :], wide)
    if data.startswith(_UTF8_MARK):
        return _read(data[len(_UTF8_MARK) :], "utf-8")._replace(encoding="utf-8-sig")
    plain = _read(data, "utf-8")
    if (not plain.damaged and b"\0" not in data) or _is_mostly_utf8(plain):
        return plain
    # A crash can leave a run of NULs in a text file. Any others mean UTF-16, UTF-32 or no text at all.
    text_part = re.sub(rb"(?<!\0)\0{64,}", b"", data) or data
    if b"\0" in text_part:
        return _as_wide_or_binary(data, plain)
    return _in_legacy_encoding(data, text_part, plain) if plain.damaged else plain


def _as_wide_or_binary(data: bytes, plain: Decoded) -> Decoded:
    guess = _detected(data, _WIDE + _USUAL)
    if guess is None:
        return plain._replace(binary=True)
    return _read(data, guess) if plain.damaged or guess in _WIDE else plain


def _in_legacy_encoding(data: bytes, text_part: bytes, plain: Decoded) -> Decoded:
    """`plain` if the bytes look like damage. They are then reported and kept, where a wrong guess would change them."""
    # The English around a few Japanese words would make the whole look Western, so the detector sees only those.
    words = b" ".join(dict.fromkeys(word for word in text_part.split() if not word.isascii()))
    is_long = len(words) - len(words.decode("ascii", "ignore")) >= _ENOUGH_BYTES
    guess = _detected(words, _USUAL + _OTHERS if is_long else _USUAL) or "cp1252"
    found = _read(data, guess)
    if guess == "cp1252":
        return plain if found.damaged or re.search(_NOT_WESTERN, plain.text) else found
    return plain if not is_long and (found.damaged or b"\xff" in words) else found


def _detected(data: bytes, candidates: tuple[str, ...]) -> str | None:
    import chardet  # it takes several times as long to load as a hook may run

    return chardet.detect(data, include_encodings=candidates, compat_names=False, no_match_encoding=None)["encoding"]


def _is_mostly_utf8(plain: Decoded) -> bool:
    """One bad word must not make the good ones be read, and then saved, in another encoding."""
    words = [word for word in plain.text.split() if not word.isascii()]
    bad = sum(map(is_damaged, words))
    return len(words) - bad >= max(bad, plain.text.count("\0"), 1)


def _read(data: bytes, encoding: str) -> Decoded:
    try:
        return Decoded(data.decode(encoding), encoding)
    except UnicodeDecodeError:
        is_wide = encoding in _WIDE  # half a code unit may be an ASCII byte, with no escape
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
