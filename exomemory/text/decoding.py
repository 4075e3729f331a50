"""Text from the bytes of a file, in whichever encoding an editor saved it."""

from typing import NamedTuple

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (b"\xff\xfe\x00\x00", "utf-32-le"),
    (b"\x00\x00\xfe\xff", "utf-32-be"),
    (b"\xff\xfe", "utf-16-le"),
    (b"\xfe\xff", "utf-16-be"),
)
_UTF8_MARK = b"\xef\xbb\xbf"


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
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return _read(data[len(mark) :], encoding)
    if data.startswith(_UTF8_MARK):
        return _read(data[len(_UTF8_MARK) :], "utf-8")._replace(encoding="utf-8-sig")
    if b"\x00" not in data:
        try:
            return Decoded(data.decode(), "utf-8")
        except UnicodeDecodeError:
            pass
    from exomemory.text.charsets import guess_encoding

    guess = guess_encoding(data)
    if guess is None:
        return Decoded(data.decode("utf-8", "surrogateescape"), "utf-8", binary=True)
    if b"\x00" in data and not guess.startswith("utf") and not (plain := _read(data, "utf-8")).damaged:
        return plain  # a stray NUL does not make valid UTF-8 into a legacy encoding
    return _read(data, guess)


def _read(data: bytes, encoding: str) -> Decoded:
    try:
        return Decoded(data.decode(encoding), encoding)
    except UnicodeDecodeError:
        pass
    if encoding.startswith(("utf-16", "utf-32")):
        # Half a code unit may be an ASCII byte, which has no escape.
        text = data.decode(encoding, "replace")
        lines = [number for number, line in enumerate(text.split("\n"), 1) if "\ufffd" in line]
    else:
        text = data.decode(encoding, "surrogateescape")
        lines = [number for number, line in enumerate(text.split("\n"), 1) if is_damaged(line)]
    return Decoded(text, encoding, tuple(lines))


def is_damaged(text: str) -> bool:
    """Whether `text` holds bytes that could not be decoded."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False
