"""What a text says that cannot be put in other words: numbers, dates, identifiers, paths, URLs and names."""

import re
from dataclasses import dataclass

from exomemory.text.compare.values import UNITS, Value, numbers, take_times, with_digits
from exomemory.text.compare.words import FUNCTION_WORDS, fold, language, weight, words

_LIST_MARK = re.compile(r"^[ \t]*+(?:\d{1,3}[.)]|>)[ \t]", re.MULTILINE)
_URL = re.compile(r"(?<![A-Za-z0-9+])[A-Za-z][A-Za-z0-9+]{1,15}+://[!#-&(-;=?-\[\]^_a-~]++")
_CODE = re.compile(r"(?<!`)`([^`\n]{1,300}+)`(?!`)")
# The second branch lets in a folder or a file with a Japanese name.
_CHUNK = re.compile(r"(?>[A-Za-z0-9_.$@~/\\#+=:%-]|(?<=[A-Za-z.~]/)[^\W\x00-\x7f]{1,40}+(?=/|\.[A-Za-z]))++")
_COMPARISON = re.compile(r"==|!=|[<>]=|(?<=\s)[<>](?= ?[A-Za-z_])|&&|\|\|")
_AMOUNT = re.compile(r"(?:[-+#$~=.]|==?)?[vV]?\d[\d.:/~+%$-]*+(?P<suffix>[A-Za-z]*+)(?>[-/~][A-Za-z0-9]++)*+\+?")
_SUFFIXES = frozenset(("", "x", "k", "K", "st", "nd", "rd", "th", *UNITS))
_PROSE = re.compile(r"[A-Za-z]++(?>(?:--?|:|\.{3})[A-Za-z]++)*+|(?>[A-Za-z]\.)++[A-Za-z]|and/or|w/o?|[^A-Za-z0-9]*+")
_CAMEL = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_ALTERNATIVES = re.compile(r"[A-Za-z]++/[A-Za-z]++")
_NAME_AND_VERSION = re.compile(r"([A-Za-z]{3,}+)-?(\d[\d.]*+)")
_SPACED_VERSION = re.compile(r"(?<![A-Za-z])([A-Za-z]{3,}+) (\d++(?>\.\d++)*+)")
_PIECE = re.compile(r"[A-Za-z0-9_]+")
_EMPHASIS = frozenset(("IMPORTANT", "NOTE", "WARNING", "OK", "NG", "DON"))
# A value tells more than an ordinary word does. At 3, one value outranks the few extra words of a longer sentence.
_VALUE_WORTH = 3


@dataclass(frozen=True)
class Specifics:
    values: tuple[Value, ...]  # certain: `25 MB`, `parse_user_id`, `config/app.toml`
    names: tuple[Value, ...]  # likely: `Redis`, `ULID`, an English word in Japanese prose
    given: frozenset[str]  # every form in which the text states something
    mentioned: frozenset[str]  # pieces of its identifiers: no invention if quoted, but no substitute for the whole


def absent(values: tuple[Value, ...], given: frozenset[str] | set[str]) -> list[str]:
    """Those of `values`, as they were written, that are not among the forms `given`."""
    return list(dict.fromkeys(value.shown for value in values if value.needs and given.isdisjoint(value.needs)))


def specifics(text: str) -> Specifics:
    text = _LIST_MARK.sub("", fold(text))
    values: list[Value] = []
    names: list[Value] = []
    given = {*words(text), *(name + version for name, version in _SPACED_VERSION.findall(text))}
    japanese = not text.isascii() and language(text) == "ja"

    def take_url(found: re.Match[str]) -> str:
        url = found[0].rstrip(".,;:!?)]*")
        values.append(Value.exact(url, url.rstrip("/")))
        return " ; "

    def take_identifier(found: re.Match[str]) -> str:
        chunk = _trim(found[0])
        given.update((chunk, chunk.lower()) if chunk.isalpha() else (chunk,))
        if (amount := _AMOUNT.fullmatch(chunk)) and amount["suffix"] in _SUFFIXES:
            return found[0]
        if _PROSE.fullmatch(chunk) and not _CAMEL.search(chunk):
            given.update(piece for word in _PIECE.findall(chunk) for piece in (word, word.removesuffix("s")))
            names.extend(_names(chunk, japanese or not _opens_sentence(found), japanese))
            return found[0]
        if _ALTERNATIVES.fullmatch(chunk):  # `src/api` is a path, and `read/write` is not
            given.update(chunk.split("/"))
            names.append(Value.exact(chunk, chunk))
            return found[0]
        if versioned := _NAME_AND_VERSION.fullmatch(chunk):
            values.append(Value.exact(chunk, "".join(versioned.groups()), *versioned.groups()))
        else:
            values.append(Value.exact(chunk, chunk.removeprefix("./").rstrip("/") or chunk))
        return " ; "

    times, rest = take_times(with_digits(_URL.sub(take_url, text)))
    rest = _CHUNK.sub(take_identifier, rest)
    values += [*times, *numbers(rest)]
    values += [Value.exact(word, word) for span in _CODE.findall(rest) for word in _code_words(span)]
    values += [Value.exact(found[0], found[0]) for found in _COMPARISON.finditer(rest) if not _bounds_number(found)]
    symbols = [word for span in _CODE.findall(text) for word in span.split() if not any(map(str.isalnum, word))]
    names += [Value.exact(symbol, f"symbol {symbol}") for symbol in symbols]  # the dot of `git add .`
    given.update(form for value in (*values, *names) for form in value.gives)
    mentioned = {piece for value in values if value.needs and not value.shown[0].isdigit() for piece in _pieces(value)}
    return Specifics(tuple(values), tuple(names), frozenset(given - _bare_digits(given, values)), frozenset(mentioned))


def specificity(sentence: str) -> float:
    """How much a sentence tells: its values and names, and with diminishing returns its other words."""
    found = specifics(sentence)
    values, names = absent(found.values, set()), absent(found.names, set())
    return float(_VALUE_WORTH * len(values) + len(names) + weight(set(words(sentence))) ** 0.5)


def _trim(chunk: str) -> str:
    """A chunk without the punctuation or emphasis around it."""
    chunk = chunk.rstrip(".:=-").lstrip(":=").removeprefix("...")
    if chunk.startswith("~~") or (chunk[:1] == "_" == chunk[-1:] and chunk[1:-1].isalpha()):
        return chunk.strip("~_")
    return chunk


def _opens_sentence(found: re.Match[str]) -> bool:
    lead = found.string[max(found.start() - 8, 0) : found.start()].rstrip(" *_\"'([")
    return not lead or not (lead[-1].isalnum() or lead[-1] in ",`")


def _names(chunk: str, capital_counts: bool, japanese: bool) -> list[Value]:
    names = []
    for word in _PIECE.findall(chunk):
        if len(word) < 2 or word.lower() in FUNCTION_WORDS or word in _EMPHASIS or word in UNITS:
            continue
        if word.removesuffix("s").isupper() and len(word.removesuffix("s")) > 1:
            names.append(Value.exact(word, word.removesuffix("s")))
        elif japanese or (capital_counts and word[0].isupper()):
            names.append(Value(word, (word.lower(), *words(word)), ()))
    return names


def _code_words(span: str) -> list[str]:
    """The plain words of a code span. Its identifiers have been taken out already."""
    return [chunk for chunk in map(_trim, _CHUNK.findall(span)) if chunk[:1].isalpha() and _PROSE.fullmatch(chunk)]


def _bounds_number(found: re.Match[str]) -> bool:
    return found.string[found.end() : found.end() + 3].lstrip(" v-$")[:1].isdigit()


def _pieces(value: Value) -> list[str]:
    """`config/limits.toml` mentions `limits.toml`, `config` and `toml`."""
    return [*re.split(r"[/\\=:]", value.shown), *_PIECE.findall(value.shown)]


def _bare_digits(given: set[str], values: list[Value]) -> set[str]:
    """Digits that came in as mere words: the 5 of `-5` or `2.5` does not keep a 5."""
    stated = {form for value in values for form in value.gives}
    return {form for form in given - stated if form.lstrip("-")[:1].isdigit()}
