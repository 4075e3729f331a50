"""The numbers, dates, times of day and weekdays in a text, in forms that do not depend on how they are written.

`numbers` finds each number with its sign, unit and bound, in digits, words or kanji. `take_times` finds the others.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from exomemory.text.compare.words import KANJI
from exomemory.text.dates import DAY, FULL_MONTH, MONTH, month_number

# Each row is one unit's spellings. The first is its name.
_UNIT_ROWS = """
    ns nanosecond nanoseconds ナノ秒; µs μs microsecond microseconds マイクロ秒;
    ms msec millisecond milliseconds ミリ秒;
    s sec secs second seconds 秒 秒間; min mins minute minutes 分 分間; h hr hrs hour hours 時間; day d days 日 日間;
    week w weeks 週 週間; month months か月 ヶ月 ヵ月 カ月 ケ月 箇月; year y yr years 年 年間; % percent パーセント; 割;
    B byte bytes バイト; bit bits ビット; KB kB kb kilobytes キロバイト; MB mb megabytes メガバイト;
    GB gb gigabytes ギガバイト; TB tb terabytes テラバイト; KiB Ki; MiB Mi; GiB Gi; TiB Ti; Kb; Mb; Gb; kbps Kbps; Mbps;
    Gbps; Hz; kHz; MHz; GHz; px pixel pixels ピクセル; pt; em; rem; mm; cm; m; km; g; kg; V; W; °C ℃; °F ℉; fps;
    rps; rpm; $ USD dollar dollars ドル; ¥ JPY yen 円; € EUR euro euros ユーロ; £ GBP; M; G
"""
UNITS = {spelling: row.split()[0] for row in _UNIT_ROWS.split(";") for spelling in row.split()}
_SECONDS: dict[str, Decimal | int] = {
    "ms": Decimal("0.001"),
    "s": 1,
    "min": 60,
    "h": 3600,
    "day": 86_400,
    "week": 604_800,
}
_SCALES = {"k": 10**3, "K": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9}
# Longer runs of digits are serial numbers, not amounts, and Decimal would round them.
_AMOUNT_DIGITS = 15

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: n * 10 for n, word in enumerate(_TENS.split(), 2)
}
_IMPLIED = {
    **dict.fromkeys(("once", "single", "first"), ("1",)),
    **dict.fromkeys(("twice", "double", "二重"), ("2",)),
    **dict.fromkeys(("thrice", "triple", "third", "三重"), ("3",)),
    **dict.fromkeys(("hourly", "毎時"), ("3600 s",)),
    **dict.fromkeys(("daily", "nightly", "毎日", "毎晩"), ("86400 s",)),
    **dict.fromkeys(("weekly", "毎週", "週次"), ("604800 s",)),
    **dict.fromkeys(("monthly", "毎月", "月次"), ("1 month",)),
    **dict.fromkeys(("yearly", "annually", "毎年"), ("1 year",)),
    "毎分": ("60 s",),
    "毎秒": ("1 s",),
}
_IMPLYING = re.compile("|".join(rf"\b{word}\b" if word.isascii() else word for word in _IMPLIED), re.IGNORECASE)

_DIGITS = "〇一二三四五六七八九"
_POWERS = {"十": 10, "百": 100, "千": 1000}
_MYRIADS = {"万": 10**4, "億": 10**8, "兆": 10**12}
_COUNTERS = "[回件台人名個つ本枚行列桁倍度点層段階割円秒分時日週月年歳社種]|[かヶヵカケ箇]月|文字|世代|並列|営業日"
# Kanji that look like numbers in ordinary words: 十分 (enough), 一時的 (temporary), 統一 (unify), 一度も (ever).
_IDIOM = (
    r"十分(?![間後前以おご])|一時(?!間)|一[度つ人件回][もに]"
    r"|万一|もう一[度回]|一段[と落]|一層|一種|一本化|二分[探木]|[一二]点(?![以満])"
)
_KANJI_NUMBER = re.compile(
    rf"{_IDIOM}|[統同唯均単逐択画]一|数[十百千万億]+"
    rf"|(?P<mixed>(?<![\d.,])(?>\d[\d,]{{0,14}}+(?>\.\d{{1,6}}+)?+ ?[百千万億兆]{{1,2}}+){{1,4}}+\d{{0,4}}+)"
    rf"|(?P<kanji>[{_DIGITS}十百千][{_DIGITS}十百千万億兆]{{0,24}}+)"
    rf"(?P<counted>(?={_COUNTERS}| ?[A-Z%ァ-ヺ]|以[上下内]|未満))?"
)
_ONE_KANJI = re.compile(f"[{KANJI}]")

_BOUND_ROWS = {
    ">=": "at least|no less than|no fewer than|minimum|minimum of|min|or more|or later|or newer|or higher|or above"
    "|and above|and later|and up|+|最低|最小|最短|少なくとも|下限|以上|以降",
    "<=": "at most|no more than|up to|maximum|maximum of|max|within|or less|or fewer|or earlier|or older|or lower"
    "|or below|最大|最長|上限|以下|以内|以前|まで",
    ">": "over|above|more than|greater than|larger than|bigger than|longer than|higher than|exceed|exceeds|exceeding"
    "|beyond|超|を超|より大き|より多|より長",
    "<": "under|below|less than|fewer than|smaller than|shorter than|lower than|未満|より小さ|より少な|より短|を下回",
}
_BOUNDS = {phrase: bound for bound, row in _BOUND_ROWS.items() for phrase in row.split("|")}
_OPERATORS = {"≥": ">=", "≧": ">=", "≤": "<=", "≦": "<=", "≠": "!="} | {op: op for op in (">=", "<=", "!=", ">", "<")}
_TRAILING = ("or ", "and ", "+", "以", "まで", "超", "を", "より", "未満")
_BOUND_CHARS = 24  # characters: the longest phrase, and a few words such as `is` or `は`

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAYS_AWAY = {
    **dict.fromkeys(("today", "tonight", "this morning", "今日", "本日", "今朝", "今夜"), 0),
    **dict.fromkeys(("yesterday", "last night", "昨日", "昨夜", "昨晩"), -1),
    **dict.fromkeys(("tomorrow", "明日"), 1),
    "一昨日": -2,
    "明後日": 2,
}
_RELATIVE = re.compile(
    "|".join(_DAYS_AWAY)
    + r"|\b(?:last|this|next) (?:week|month|year|\w{3,6}day)|\bago\b|[先今来][週月]|[昨去今来]年|日前",
    re.IGNORECASE,
)


class Value(NamedTuple):
    """`25 MB` needs `25 MB`, and gives both `25 MB` and `25`. With no `needs` it is too vague to insist on."""

    shown: str  # as it was written
    needs: tuple[str, ...]  # another text keeps this value if it gives any of these
    gives: tuple[str, ...]
    bound: str = ""  # of a number: <, <=, >, >= or !=
    operator: bool = False  # the bound was written as a symbol

    @classmethod
    def exact(cls, shown: str, form: str, *also: str) -> "Value":
        return cls(shown, (form,), (form, *also))

    @classmethod
    def vague(cls, shown: str, *gives: str) -> "Value":
        return cls(shown, (), gives)


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


_BEFORE = re.compile(
    rf"(?:(?<![-=<>])(?P<operator>{_any_of(_OPERATORS)})"
    rf"|(?<![a-z])(?P<phrase>{_any_of(p for p in _BOUNDS if not p.startswith(_TRAILING))})(?: is|:|は|で|でも)?) ?$"
)
_AFTER = re.compile(
    rf"(?: ?[{KANJI}ァ-ーつ]{{1,6}}?)?? ?({_any_of(p for p in _BOUNDS if p.startswith(_TRAILING))})(?! ?\d|[a-z])"
)
_NUMBER = re.compile(
    r"(?P<sign>(?<![A-Za-z0-9%)-])-|マイナス ?|\bminus |±)?(?:(?P<currency>[$¥€£]) ?)?"
    r"(?:(?P<digits>\d{1,3}+(?>,\d{3}(?!\d))++(?:\.\d++)?|(?:(?<![\w.])\.)?\d++(?>\.\d++)*+)(?P<power>[⁰¹²³⁴-⁹]*+)"
    rf"|(?<![A-Za-z])(?P<spelled>(?i:(?:{_TENS.replace(' ', '|')})[- ](?:{'|'.join(_SMALL.split()[1:10])})"
    rf"|{_any_of(_SPELLED)}|twice|an?|per|every|each))(?![A-Za-z])(?P<hundred> hundred)?)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})(?![A-Za-z]))?"
    rf"(?:[ -]?(?P<unit>{_any_of(UNITS)})(?:(?<![A-Za-z])|(?![A-Za-z])))?"
)


def with_digits(text: str) -> str:
    """`text` with its kanji numerals in digits: 三十秒 becomes 30秒, and 1万5千 becomes 15000."""

    def convert(found: re.Match[str]) -> str:
        numeral = found["mixed"] or found["kanji"]
        if not numeral:
            return found[0]
        if found["kanji"] and found["counted"] is None:
            beside = text[max(found.start() - 1, 0) : found.start()] + text[found.end() : found.end() + 1]
            if numeral == "一" or _ONE_KANJI.search(beside):
                return numeral
        return _plain(_read_kanji(numeral))

    return text if text.isascii() else _KANJI_NUMBER.sub(convert, text)


def _read_kanji(numeral: str) -> Decimal:
    total = section = Decimal(0)
    digits = ""
    for character in numeral:
        if character in _POWERS:
            section += Decimal(digits or 1) * _POWERS[character]
            digits = ""
        elif character in _MYRIADS:
            total += (section + Decimal(digits or 0)) * _MYRIADS[character]
            section, digits = Decimal(0), ""
        elif character not in ", ":
            digits += str(_DIGITS.index(character)) if character in _DIGITS else character
    return total + section + Decimal(digits or 0)


def _plain(amount: Decimal) -> str:
    return f"{amount.normalize():f}"


def numbers(text: str) -> Iterator[Value]:
    """The numbers in a text that has been through `with_digits`."""
    for word in dict.fromkeys(_IMPLYING.findall(text)):
        yield Value.vague(word, *_IMPLIED.get(word.lower(), ()))
    for found in _NUMBER.finditer(text):
        unit = UNITS.get(found["currency"] or found["unit"] or "", "")
        spelled = (found["spelled"] or "").lower()
        article = spelled in ("a", "an", "per", "every", "each") and not (found["hundred"] or found["scale"])
        if article and not unit:
            continue
        number, amount = _number(found)
        forms = [f"{number} {unit}" if unit else number]
        if unit in _SECONDS and amount is not None:
            forms.append(f"{_plain(amount * _SECONDS[unit])} s")
        if article or (spelled == "one" and not unit):
            yield Value.vague(found[0], *forms)
        else:
            yield _bounded(Value(found[0], tuple(forms), (number, *forms)), found, text)


def _number(found: re.Match[str]) -> tuple[str, Decimal | None]:
    """The number as text, and as an amount if it is one. 3.10 is not 3.1: it may be a version."""
    if found["digits"]:
        number = found["digits"].replace(",", "")
        number = "0" + number if number.startswith(".") else number
    else:
        spelled = re.split("[- ]", found["spelled"].lower())
        count = sum(_SPELLED.get(word, 2 if word == "twice" else 1) for word in spelled)
        number = str(count * (100 if found["hundred"] else 1))
    sign = {None: "", "±": "±"}.get(found["sign"], "-")
    if number.count(".") > 1 or len(number) > _AMOUNT_DIGITS or found["power"] or sign == "±":
        return sign + number + (found["power"] or "") + (found["scale"] or ""), None
    amount = Decimal(sign + number) * _SCALES.get(found["scale"], 1)
    return _plain(amount) if found["scale"] else sign + number, amount


def _bounded(value: Value, found: re.Match[str], text: str) -> Value:
    lead = text[max(found.start() - _BOUND_CHARS, 0) : found.start()].lower().removesuffix("v")
    if before := _BEFORE.search(lead):
        bound = _OPERATORS.get(before["operator"]) or _BOUNDS[before["phrase"]]
        return value._replace(shown=before[0] + value.shown, bound=bound, operator=bool(before["operator"]))
    if after := _AFTER.match(text, found.end()):
        return value._replace(shown=value.shown + after[0], bound=_BOUNDS[after[1]])
    return value


def day_value(shown: str, year: int | None, month: int, day: int | None) -> Value:
    """A date, whole or in part. It gives each of its parts, so `2026-03-04` keeps `March 4`."""
    forms = [f"month {month}"]
    if day:
        forms.append(f"date {month}-{day}")
    if year:
        forms += [str(year), f"{year} year", f"month {year}-{month}"]
    if year and day:
        forms.append(f"date {year}-{month}-{day}")
    return Value(shown, (forms[-1],), tuple(forms))


def _date(found: re.Match[str]) -> Value | None:
    fields = found.groupdict()
    month = month_number(fields["month"])
    year, day = (int(fields[name]) if fields.get(name) else None for name in ("year", "day"))
    return day_value(found[0], year, month, day) if 1 <= month <= 12 and (day or 1) <= 31 else None


def _clock(found: re.Match[str]) -> Value | None:
    fields = found.groupdict()
    hour, half = int(fields["hour"]), (fields["half"] or "").lower()
    minute = int(fields["minute"] or (30 if found[0].endswith("半") else 0))
    if half:
        hour = hour % 12 + (12 if half in ("p", "午後") else 0)
    form = f"time {hour}:{minute:02}"
    return Value.exact(found[0], form) if minute else Value(found[0], (form,), (form, fields["hour"].lstrip("0")))


def _weekday(found: re.Match[str]) -> Value:
    name = found[0]
    return Value.exact(
        name, "weekday " + (name[:3].lower() if name.isascii() else _WEEKDAYS["月火水木金土日".index(name[0])])
    )


_START = r"(?<![A-Za-z0-9_./:#=-])"
_END = r"(?![A-Za-z0-9_/]|[-.][A-Za-z0-9])"
_READERS: tuple[tuple[str, Callable[[re.Match[str]], Value | None]], ...] = (
    (_START + r"(?P<year>(?:19|20)\d\d)([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:T(?=\d)|" + _END + ")", _date),
    (r"(?<!\d)(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?日)?", _date),
    (_START + rf"(?P<month>{MONTH})\.? {DAY}(?:,? (?P<year>\d{{4}}))?(?!\w|:\d)", _date),
    (_START + rf"{DAY} (?:of )?(?P<month>{MONTH})\b(?:,? (?P<year>\d{{4}}))?", _date),
    (_START + rf"(?P<month>{MONTH}),? (?P<year>\d{{4}})\b", _date),
    # At the start of a sentence, May is a verb.
    (_START + rf"(?!(?<![a-z] )May)(?P<month>{FULL_MONTH})" + _END, _date),
    (_START + r"(?P<month>\d\d?)/(?P<day>\d\d?)" + _END, _date),
    (_START + r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[apAP])\.?[mM]\b", _clock),
    (r"(?P<half>午[前後])? ?(?<![\d.])(?P<hour>\d\d?) ?時(?![間点])(?:半| ?(?P<minute>\d\d?) ?分)?", _clock),
    (r"(?P<half>午[前後] ?)?" + _START + r"(?P<hour>\d\d?):(?P<minute>\d\d)(?![\d:])", _clock),
    (_START + r"(?i:(?:mon|tues|wednes|thurs|fri|satur|sun)days?)" + _END + "|[月火水木金土日]曜日?", _weekday),
    (_START + r"(?:Mon|Tue|Wed|Thu|Fri)" + _END, _weekday),
)


def take_times(text: str) -> tuple[list[Value], str]:
    """The dates, times and weekdays in `text`, and the text without them."""
    values = []
    for pattern, read in _READERS:

        def take(found: re.Match[str], read: Callable[[re.Match[str]], Value | None] = read) -> str:
            if not (value := read(found)):
                return found[0]
            values.append(value._replace(shown=value.shown.strip()))
            return " ; "

        text = re.sub(pattern, take, text)
    return values, text


def is_relative(text: str) -> bool:
    """Whether `text` means something else on another day: `yesterday`, `来週`."""
    return bool(_RELATIVE.search(text))


def days_meant(text: str, written: date) -> Iterator[date]:
    """The day on which `text` was written, and those that it names by words such as `yesterday`."""
    yield written
    for word in set(_RELATIVE.findall(text)):
        away = timedelta(_DAYS_AWAY.get(word.lower(), 0))
        if date.min - written <= away <= date.max - written:
            yield written + away
