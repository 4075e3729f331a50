"""Which encoding a file has, when it has no byte-order mark and is not plain UTF-8.

charset-normalizer needs a few sentences to go on, and a memory file may hold two words. So the encodings that are
usual for Japanese and English are recognised here, and the library is asked about the rest.
"""

import re

_SAMPLE_BYTES = 32_768  # some hundred lines: more does not change a guess
_CONVINCING = 0.7  # the share of a reading's characters that must be everyday ones
_POSSIBLE = 0.5  # enough when no other encoding fits
_KANA_FREE_CHARS = 24  # Japanese has kana within this many characters; Chinese and Korean read as kanji alone
_LIBRARY_BYTES = 16  # on fewer non-ASCII bytes the library's answer is chance
_OTHER_ENCODINGS = ["gb18030", "big5", "cp949", "cp1251", "koi8_r", "cp1250", "cp1252", "cp932", "euc_jp"]

_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_RUN = re.compile("[^\x00-\x7f]+")
_ESCAPED = re.compile("[\udc80-\udcff]")
_KANA = re.compile("[ぁ-ヿ]")
# What UTF-8 text is made of. Legacy bytes that happen to be valid UTF-8 mostly land elsewhere.
_EVERYDAY = re.compile("[\xa0-\u017f\u0391-\u045f\u2010-\u27bf\u3000-\u30ff\u4e00-\u9fff가-힣！-ﾟ\U0001f300-\U0001faff]")
_WESTERN_MARKS = frozenset("€…‘’“”„•–—™\xa0¡¢£¥§©«®°±²³µ·º»¼½¿×÷")


def guess_encoding(data: bytes) -> str | None:
    """A codec's name, or None for bytes that are not text. Damaged UTF-8, and text that nothing fits, is "utf-8"."""
    head = data[:_SAMPLE_BYTES]
    if b"\x00" in head and (wide := _wide_encoding(head)):
        return wide
    # A crash can leave a run of NULs in a text file, so runs are not held against it.
    visible = re.sub(b"\x00{8,}", b"", head).decode("latin-1")
    if not visible or len(_CONTROL.findall(visible)) > max(1, len(visible) // 30):
        return None
    sample = b"\n".join(line for line in data.split(b"\n") if not line.isascii())[:_SAMPLE_BYTES]
    if not sample:
        return "utf-8"
    score, japanese = max((_japanese_score(sample, encoding), encoding) for encoding in ("euc_jp", "cp932"))
    if _holds_utf8(sample, strongly=score >= _CONVINCING):
        return "utf-8"
    if score >= _CONVINCING:
        return japanese
    if _western_score(sample) >= _CONVINCING:
        return "cp1252"
    return _library_guess(sample) or (japanese if score >= _POSSIBLE else "utf-8")


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32: the reading in which the NULs become halves of ASCII characters."""
    readings = []
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = head.decode(encoding, "replace")
        faults = len(_CONTROL.findall(text)) + text.count("\ufffd")
        wide = "".join(_RUN.findall(text))
        narrow = len(text) - len(wide)
        if narrow <= faults or faults > 1 + len(text) // 100:
            continue
        # UTF-8 with a stray NUL reads as a wall of rare ideographs. Real text has some ASCII, or everyday characters.
        everyday = sum(_commonness(char) == 1 for char in wide)
        if (narrow >= 3 and narrow * 10 >= len(text)) or everyday >= len(wide) * _CONVINCING:
            readings.append((narrow + everyday - faults, encoding))
    return max(readings, key=lambda reading: reading[0])[1] if readings else None


def _holds_utf8(sample: bytes, *, strongly: bool) -> bool:
    """Whether part of the sample is real UTF-8. `strongly`: a legacy encoding fits too, so chance must be ruled out."""
    for line in sample.decode("utf-8", "surrogateescape").split("\n"):
        good, bad = len(_EVERYDAY.findall(line)), len(_ESCAPED.findall(line))
        if good > bad and (not strongly or good >= 3 or any(char > "\u07ff" for char in _EVERYDAY.findall(line))):
            return True
        if re.search("[ぁ-ヿ]{2}", line) or (not bad and re.search("[A-Za-z]{2}[à-ü]", line)):
            return True
    return False


def _japanese_score(sample: bytes, encoding: str) -> float:
    text = sample.decode(encoding, "replace")
    total, score = 0, 0.0
    for run in _RUN.finditer(text):
        total += len(run[0])
        inside_word = text[run.start() - 1 : run.start()].isalpha() and text[run.end() : run.end() + 1].isalpha()
        if inside_word and re.fullmatch("[｡-ﾟ]{1,2}", run[0]):
            continue  # accented letters, as in `AÇÃO`
        if len(run[0]) > 1:
            score += sum(map(_commonness, run[0]))
        elif not _is_western_accident(text, run.start(), encoding):
            score += _commonness(run[0])
    if total >= _KANA_FREE_CHARS and not re.search("[ぁ-ヿｦ-ﾟ]", text):
        return 0.0
    return score / total if total else 0.0


def _commonness(char: str) -> float:
    if "ｦ" <= char <= "ﾟ":
        return 0.75  # half-width kana are also what EUC-JP looks like when it is read as Shift-JIS
    code = char.encode("cp932", "ignore")
    if b"\x81\x40" <= code <= b"\x83\x96" or b"\x87\x40" <= code <= b"\x98\x72":
        return 1.0  # punctuation, kana, circled digits and the first level of kanji
    return 0.3 if len(code) == 2 and code < b"\xf0" else 0.0


def _is_western_accident(text: str, at: int, encoding: str) -> bool:
    """In cp1252 `don’t` is also valid Shift-JIS, with a kanji for the apostrophe and the letter after it."""
    code = text[at].encode(encoding, "ignore")
    before, after = text[at - 1 : at].isalpha(), text[at + 1 : at + 2].isalpha()
    if len(code) < 2:
        return True
    if _KANA.match(text[at]):
        return False
    if code[1] < 0x80:
        return before or after or (code[1:].isalpha() and code[:1].decode("cp1252", "ignore") in _WESTERN_MARKS)
    return before and after


def _western_score(sample: bytes) -> float:
    text = sample.decode("cp1252", "replace")
    total = score = 0
    for run in _RUN.finditer(text):
        total += len(run[0])
        in_word = text[run.start() - 1 : run.start()].isalpha() or text[run.end() : run.end() + 1].isalpha()
        letters_fit = len(run[0]) == 1 or (in_word and len(run[0]) <= 3)
        score += sum(char in _WESTERN_MARKS or (letters_fit and _is_western_letter(char)) for char in run[0])
    return score / total


def _is_western_letter(char: str) -> bool:
    return char in "Œœ" or "À" <= char <= "ü"  # 0xFE and 0xFF are damage far more often than they are þ and ÿ


def _library_guess(sample: bytes) -> str | None:
    if len(set(sample) - set(range(0x80))) < _LIBRARY_BYTES // 2 or sum(b > 0x7F for b in sample) < _LIBRARY_BYTES:
        return None
    from charset_normalizer import from_bytes

    whole_lines = sample.rpartition(b"\n")[0] if len(sample) == _SAMPLE_BYTES else sample
    best = from_bytes(whole_lines or sample, cp_isolation=_OTHER_ENCODINGS).best()
    return best.encoding if best else None
