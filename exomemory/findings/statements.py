"""The clauses of a note that give something a value, and what each of them is about (its subject)."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from exomemory.findings.places import prose
from exomemory.memory import Memory
from exomemory.text.compare.values import UNITS, with_digits
from exomemory.text.compare.words import KANJI, fold, is_ideographic, parts
from exomemory.text.sentences import unmarked

NAME, NUMBER = "name", ""  # two of the measures; the others are units and kinds of time

_SENTENCE_CHARS = 400  # anything longer is data, not a statement
# Lines in a row that begin with the same `Key:` are the items of a list, and each document has its own.
_LISTED_KEY = re.compile(r"\n([\w-]{1,40}+: ).*+(?=\n\1)")
_NAMING_CHARS = 80
_MOST_VALUES = 3  # a clause with more is a list
_MEASURES = dict.fromkeys(("ms", "s", "min", "h", "day", "week", "month", "year"), "time") | dict.fromkeys(
    ("B", "KB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB"), "size"
)
# A line end inside a sentence.
_WRAP = re.compile(r"\n(?:(?<=[a-z,]\n)(?= *+(?:[a-z]|\d++ ))|(?<=[、はがをにの]\n)(?! *+(?:[-*#・|\n]|\d\.)))")
_STOP = re.compile(r"[\n。.](?:(?<!\.)|(?<!e\.g\.)(?<!i\.e\.)(?:\s|$))")
_CLAUSE_END = re.compile(r"[,;] |、| [—–-]++ | (?:and|but|because|so|which|since) |(?<=ed) that |ので|ため")
# A short aside before the value, as in `timeout (read) is 5 s`, is part of the subject. Any other is not.
_ASIDE = re.compile(r" ?\((?![^\d()]{1,20}\)(?: is|:| ?[は=]))[^()]*+\)?")
# A clause such as `On Linux` or `本番では` is part of the subject of those that follow.
_LEAD_STARTS = ("in ", "on ", "for ", "when ", "if ", "with ", "under ", "during ", "unless ")
_LEAD_ENDS = ("は", "で", "ば", "ら", "場合", "とき", "時")
_KANJI_DIGIT = re.compile("[一二三四五六七八九十百千万]")
_SPELLED = "two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty|sixty|ninety"
_WEEKDAY = r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[月火水木金土日]曜"
_FIGURE = re.compile("[0-9０-９二三四五六七八九十百曜]")
_NUMBER_WORDS = frozenset(_SPELLED.split("|"))
_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?|(?:\d{4} ?年 ?)?\d\d? ?月 ?\d\d? ?日"
DATE = re.compile(_DATE)
_VALUE = re.compile(
    r"(?=[\dv$¥€tfsenMTWFS月火水木金土日])(?<![A-Za-z0-9_.#/-])(?<![A-Za-z0-9]:)(?!0x|\d{4} ?年(?! ?\d\d? ?月 ?\d))"
    rf"(?:(?P<date>{_DATE})|(?P<clock>\d\d?:\d\d(?: ?[ap]m)?|\d\d? ?(?:[ap]m\b|時(?!間)))"
    rf"|(?P<weekday>{_WEEKDAY})[s日]?"
    rf"|(?P<number>[v$¥€]?\d++(?>,\d{{3}})*+(?>\.\d++)*+|(?:{_SPELLED})(?= ))[k万]?"
    r"(?P<gap>[ -]?)(?P<next>[A-Za-z]++|%|[秒分日週年円]間?|時間|[かヶカ]月|[回件台人名個つ本枚行桁倍点]|文字|世代)?"
    r"(?![\d_/-]|\.\w))"
)
_OTHER_TIME = re.compile(r"\d\d?(?::\d\d| ?時| ?[ap]m)")
# What makes a bare number a value: `is 30`, `uses Node 20`, `4 workers`.
_LINKED = re.compile(r"(?:\b(?i:is|are|be|to|at|of|port|version)|[=:はをが]|ポート|バージョン)[ *`~約]*+$")
_DUE = re.compile(r"(?:\b(?:is|to|due|deadline:)|[はを]) ?$", re.I)
_PRODUCT = re.compile(r"(?:\b(?i:uses?|runs?|on|is|to|requires?|targets?) |[はを:] ?)[A-Z][A-Za-z.]++ $")
_NUMBERED = re.compile(r"(?i)(?:phase|step|stage|part|issue|story|pr|section|line|ring|round|case|http|item|note) $")
_PLURAL = re.compile(r" (?:[a-z]++ )?[a-z]{3,}s\b|(?<=\b1) [a-z]{4}")
_FIRST_NOUN = re.compile(r"(?i)(?:the )?(?!use|run|keep|allow|retry)\w++ ")
_NAMED = re.compile(
    r"(?P<link> (?:is|uses?|(?:is|are) [a-z]++ (?:on|in|from|to|at|with|by)|lives? in) |は ?)"
    r"(?P<name>`[^`]++`|[A-Z~/#][\w./~-]*+(?: [A-Z]\w++)?|[a-z][a-z0-9./_-]*+|[英日][本]?語|[ァ-ー]{2,}+)"
    r"(?: ?(?:です|[をにで][一-鿿]{1,2}+(?:する|[うく]|(?:し|っ)ている)?))?$",
    re.ASCII,
)
# Of `from 30 to 60`, only the 60 holds.
_OLD_VALUE = re.compile(r"from \S*\d\S*(?: \w+)? (?=to )|\d[\d.,]*+ ?[^\s\d]{0,3}? ?(?:→|->|から(?= ?\d.{1,9}[にへ]))")
# The past, a denial, an example, a question, or a line of a change log.
_NOT_STATED = re.compile(
    r"\b(?:(?:was|were|not|never) \W?\d|previously|formerly|originally|used to|no longer|e\.g|example|would)"
    r"|^(?:do not|don't|never|add|drop|fix)(?:s|ed|ped)?\b"
    r"|にしない|以前|かつて|当初|だった|でした|ではな|例えば|例:|[?？]$"
)

_Parts = tuple[frozenset[str], str, str, str]  # the first four fields of a Statement

_RUN = re.compile(
    f"[0-9a-z\u00c0-\u1fff]++(?>\\.[0-9]++)*+|デフォルト|[\u30a1-\u30faー]{{2,}}+|[{KANJI}\uac00-\ud7af]++"
)
_LINKING = """
    set run listen take keep kept hold contain need require allow configure change move raise lower increase reduce
    bump update upgrade switch pin fix current currently today exactly about around roughly approximately total time
    value number version note important remember reminder fyi btw actually make sure project locate live least
    設定 変更 現在 現状 今 約 固定 更新 指定 起動 動 動作 稼働 待 受 値 数 番 番号 注意 重要 補足
    メモ バージョン 上 下 引 以上 以下 以内
"""
_SYNONYMS = (
    "maximum max 最大 上限; minimum min 最小 下限; database db データベース; デフォルト 既定; config configuration"
)
_COMPOUND_ENDS = ("サイズ", "ブランチ", "ポート", "サーバー", "レベル")  # バッチサイズ is バッチのサイズ
# Each row is one setting in which the same thing rightly has a value of its own.
_SETTINGS = """
    production prod 本番; staging stg ステージング; development dev 開発; local locally ローカル; ci; sandbox; qa 検証;
    windows; linux; mac macos; ios; android; frontend フロントエンド; backend バックエンド; mobile モバイル; desktop
"""


class Statement(NamedTuple):
    subject: frozenset[str]
    measure: str  # what kind of value it is; 30 seconds and 3 times are not two answers to one question
    value: str  # as written
    wording: str  # the clause in lower case, with NUL for the value
    sentence: str
    heading: str  # the headings and lead-in above it, inside the note
    memory: Memory
    offset: int


def statements(memory: Memory) -> Iterator[Statement]:
    text = _WRAP.sub(" ", prose(memory.text))
    headings: dict[int, str] = {}  # by level
    lead_in, end = "", 0
    lists = tuple(set(_LISTED_KEY.findall(text)))
    for written in filter(None, _STOP.split(text)):
        start = text.index(written, end)
        if lead_in and "\n\n" in text[end:start] and not text.endswith(lead_in, 0, end):
            lead_in = ""  # its list is over
        end = start + len(written)
        if written[0] == "#" and (level := written.find("# ") + 1):
            headings = {above: title for above, title in headings.items() if above < level} | {level: written}
            lead_in = ""
        elif written[-1] in ":：":
            lead_in = written
        elif len(written) <= _SENTENCE_CHARS and written[0] != "|" and not written.startswith(lists):
            for fields in _parsed(written):
                heading = " ".join([*headings.values(), lead_in])
                yield Statement(*fields, written, heading, memory, start + max(written.find(fields[2]), 0))


def _parsed(written: str) -> list[_Parts]:
    sentence = unmarked(written).replace("**", "").strip()
    if not _may_hold_value(sentence):
        return _named(sentence)
    found: list[_Parts] = []
    sentence, lead = fold(sentence), ""
    if _KANJI_DIGIT.search(sentence):
        sentence = with_digits(sentence)
    for clause in _CLAUSE_END.split(_ASIDE.sub("", sentence)):
        if _may_hold_value(clause) and (values := list(_values(f"{lead}{clause}".strip()))):
            found += values
        elif clause.endswith(_LEAD_ENDS) or clause.lower().startswith(_LEAD_STARTS):
            lead = f"{clause} "
    if not found:
        return _named(sentence)
    return [] if _NOT_STATED.search(sentence.lower()) else found


def _may_hold_value(text: str) -> bool:
    """Most sentences do not, and this is many times faster than looking for one."""
    return bool(_FIGURE.search(text)) or "day" in text or not _NUMBER_WORDS.isdisjoint(text.split())


def _named(sentence: str) -> list[_Parts]:
    """A short sentence that ends in a name, such as `Docs are hosted on Netlify`."""
    named = len(sentence) <= _NAMING_CHARS and _NAMED.search(sentence)
    if not named or not _is_name(named) or _CLAUSE_END.search(sentence) or _NOT_STATED.search(sentence.lower()):
        return []
    return list(_blanked(sentence, [(*named.span("name"), NAME)]))


def _values(clause: str) -> Iterator[_Parts]:
    if "from " in clause or "→" in clause or "->" in clause or "から" in clause:
        clause = _OLD_VALUE.sub("", clause)
    spans = [span for found in _VALUE.finditer(clause) if (span := _span(found))]
    if len(spans) <= _MOST_VALUES:
        yield from _blanked(clause, spans)


def _blanked(clause: str, spans: list[tuple[int, int, str]]) -> Iterator[_Parts]:
    for start, end, measure in spans:
        wording = f"{clause[:start]}\0{clause[end:]}".lower()
        # A meeting that moves changes both its day and its hour.
        if about := subject(_OTHER_TIME.sub("", wording) if measure == "weekday" else wording):
            yield about, measure, clause[start:end], wording


def _span(found: re.Match[str]) -> tuple[int, int, str] | None:
    """Where the value is, and its measure. None for a number that only names something, such as `step 2`."""
    before = found.string[max(found.start() - 24, 0) : found.start()]
    if not found["number"]:
        # Most dates, and the times beside them, say when something happened or was written.
        due = _DUE.search(before) if found["date"] else not DATE.search(before)
        return (*found.span(), found.lastgroup or "") if due else None
    word = found["next"] or ""
    if unit := UNITS.get(word) or UNITS.get(found[0][0]):
        return found.start(), found.end() if word in UNITS else found.start("gap"), _MEASURES.get(unit, unit)
    if not word.isascii():
        return *found.span(), NUMBER
    if (word and not found["gap"]) or _NUMBERED.search(before):
        return None
    if "." in found["number"] or _LINKED.search(before) or _PRODUCT.search(before) or _is_counted(found, before):
        return found.start(), found.start("gap"), NUMBER
    return None


def _is_counted(found: re.Match[str], before: str) -> bool:
    """`runs 4 parallel workers`, but not `worker 4 listens`."""
    return bool(_PLURAL.match(found.string, found.start("gap"))) and not _FIRST_NOUN.fullmatch(before)


def _is_name(named: re.Match[str]) -> bool:
    """A plain English word after `is` describes the thing, and a thing can be both slow and flaky."""
    name = named["name"]
    return not (name.isalpha() and name.islower()) or "は" in named["link"] or "default" in named.string.lower()


def _first_of_row(rows: str) -> dict[str, str]:
    return {word: row.split()[0] for row in rows.split(";") for word in row.split()}


_SAME = _first_of_row(_SYNONYMS) | _first_of_row(_SETTINGS)
_SETTING_NAMES = frozenset(_first_of_row(_SETTINGS).values())
_LINKS = frozenset(word if is_ideographic(word) else "".join(parts(word)) for word in _LINKING.split())
# `admin sessions`, `for admins` and `管理者の` narrow the subject. A word that stands alone only describes it.
_ALONE = re.compile(
    r"(?<=[a-z] )(?<! for )(?<! in )(?<! on )(?<! of )(?<! the )(?<! per )([a-z]{3,})"
    r"(?= (?:on|at|to|after|for|in|is|up|every|with) | ?\x00)"
    r"| (?:before|until|instead|rather|these|as|by|to)\b[^\x00]*+$"
    rf"|(?<=[にでをと])([{KANJI}\u30a1-\u30faー]++)(?=[すしさ]|$)"
)


def subject(clause: str) -> frozenset[str]:
    """`clause` is in lower case."""
    return frozenset([word for run in _RUN.findall(clause.replace("'s ", " ")) for word in _words_of_run(run)])


def shorter_subjects(clause: str) -> list[frozenset[str]]:
    """The subject without a word, or a closing remark, that another statement of the same thing may well leave out."""
    return [subject(f"{clause[: found.start()]} {clause[found.end() :]}") for found in _ALONE.finditer(clause)]


def settings(words: frozenset[str]) -> frozenset[str]:
    return words & _SETTING_NAMES


@lru_cache(maxsize=2**16)
def _words_of_run(run: str) -> tuple[str, ...]:
    if run in _SAME:
        return (_SAME[run],)
    if is_ideographic(run):  # nothing marks where a word ends, and most have two kanji
        pairs = (run[at : at + 2] for at in range(0, len(run), 2))
        found = tuple(_SAME.get(pair, pair) for pair in pairs if parts(pair))
    elif len(run) > 5 and run.endswith(_COMPOUND_ENDS):
        end = next(end for end in _COMPOUND_ENDS if run.endswith(end))
        found = (*_words_of_run(run.removesuffix(end)), *_words_of_run(end))
    else:
        found = parts(run)
    return tuple(word for word in found if word not in _LINKS)
