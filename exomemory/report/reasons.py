"""The product's own reasons in Japanese. Runs record them in English, so they are recognised by their wording."""

import re
import tomllib
from functools import cache
from importlib.resources import files

_PLACE = re.compile(r"\{(([a-z]+)\d?)\}")
_SHAPES = {
    "id": r"[\w-]+",
    "word": r"\S+",
    "n": r"\d[\d,.-]*",
    "kind": r"[a-z]+",
    "quotes": r"“.*”(?: and \d+ more)?",
    "text": r".*",
    "reason": r".*",
}
_LOOKED_UP = ("kind", "quotes", "reason")


def japanese(reason: str) -> str:
    """`reason`, with as much of it in Japanese as `reasons.toml` knows. A judge's own words stay as they are."""
    if reason.endswith(")"):
        for bracket in reversed(list(re.finditer(r" \(", reason))):
            if remark := _look_up(reason[bracket.end() : -1]):
                return f"{japanese(reason[: bracket.start()])}（{remark}）"
    return _look_up(reason) or reason


def _look_up(english: str) -> str | None:
    for pattern, translation in _table():
        if found := pattern.fullmatch(english):
            values = found.groupdict()
            inner = {name: japanese(value) for name, value in values.items() if name.startswith(_LOOKED_UP)}
            return translation.format_map(values | inner)
    return None


@cache
def _table() -> list[tuple[re.Pattern[str], str]]:
    """The longest wording comes first, so that a general entry never takes the place of a more exact one."""
    entries = tomllib.loads(files(__package__).joinpath("reasons.toml").read_text(encoding="utf-8"))
    ordered = sorted(entries, key=lambda english: -len(_PLACE.sub("", english)))
    return [(_pattern(english), entries[english]) for english in ordered]


def _pattern(english: str) -> re.Pattern[str]:
    escaped = re.escape(english).replace(r"\{", "{").replace(r"\}", "}")
    return re.compile(_PLACE.sub(lambda place: f"(?P<{place[1]}>{_SHAPES[place[2]]})", escaped), re.DOTALL)
