"""Frontmatter as tools and people write it, which is often not quite YAML.

`description: Commit style: short` is a YAML error, and `description: fixed in PR #142` silently loses `#142`. So
YAML reads the structure, and a line of prose is taken as it stands.
"""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from exomemory.errors import InputError
from exomemory.limits import FRONTMATTER_CHARS, YAML_ALIASES, YAML_DEPTH, check_length

_KEY = re.compile(r"""["']?(\w[\w .-]{0,63}?)["']?[ \t]{0,8}(?::(?!//)|：)""")
_PROSE = ("name", "title", "description", "summary")
_SENTENCE = re.compile(r"[^\W\d]{2} \S{1,40} [^\W\d]{2}|[^\x00-\u2fff]{6}")
_NULLS = ("", "~", "null", "Null", "NULL")


class Property(NamedTuple):
    key: str  # in lower case
    start: int  # indices of the file's lines
    end: int


class FrontMatter(NamedTuple):
    fields: dict[str, Any]  # strings, lists and dicts: `no` and `1.10` stay as they were typed
    entries: list[Property]
    end: int  # the index of the line after the closing `---`

    def text(self, key: str) -> str:
        """A field at the top level or under `metadata`; "" unless it is text."""
        nested = self.fields.get("metadata")
        value = self.fields.get(key) or (nested.get(key) if isinstance(nested, dict) else None)
        return value.strip() if isinstance(value, str) else ""

    def remarks(self) -> list[str]:
        """Fields that mean nothing here but hold a sentence, which is content and must not be dropped."""
        return [
            f"{key}: {value}"
            for key, value in self.fields.items()
            if key not in (*_PROSE, "tags", "date", "created") and isinstance(value, str) and _SENTENCE.search(value)
        ]


def read_front_matter(lines: Sequence[str]) -> FrontMatter | None:
    """None if the file has none. Raises InputError beyond a limit."""
    start = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if not lines or lines[start].rstrip() != "---":
        return None
    end = next((at for at in range(start + 1, len(lines)) if lines[at].rstrip() in ("---", "...")), None)
    if end is None:
        return None
    first = next((line for line in lines[start + 1 : end] if line.strip() and not line.startswith("#")), "")
    if not _KEY.match(first.lstrip()):
        return None  # prose between two rules
    check_length("the frontmatter", "\n".join(lines[start + 1 : end]), FRONTMATTER_CHARS)
    inner = textwrap.dedent("\n".join(lines[start + 1 : end])).split("\n")
    entries = [Property(key, first + start + 1, last + start + 1) for key, first, last in _entries(inner)]
    return FrontMatter(_fields(inner), entries, end + 1)


def field_line(key: str, value: object) -> str:
    """JSON is YAML too, and never needs a second line."""
    text = json.dumps(value, ensure_ascii=False)
    # YAML refuses these raw, or takes them for line ends.
    return f"{key}: " + re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]", _escaped, text) + "\n"


def _escaped(char: re.Match[str]) -> str:
    return "\ufffd" if "\ud800" <= char[0] <= "\udfff" else f"\\u{ord(char[0]):04x}"


def _entries(lines: Sequence[str]) -> Iterator[Property]:
    starts = [(at, found[1].lower()) for at, line in enumerate(lines) if (found := _KEY.match(line))]
    for (start, key), (end, _) in zip(starts, [*starts[1:], (len(lines), "")], strict=False):
        while not lines[end - 1].strip() or lines[end - 1].startswith("#"):
            end -= 1
        yield Property(key, start, end)


def _fields(lines: Sequence[str], *, nested: bool = False) -> dict[str, Any]:
    whole = _mapping("\n".join(lines))
    fields: dict[str, Any] = {}
    for key, start, end in _entries(lines):
        own = [_KEY.sub("", lines[start], count=1).strip(), *lines[start + 1 : end]]
        raw = " ".join(line.strip() for line in own if line.strip())
        if key == "metadata" and not own[0] and not nested:
            fields[key] = _fields(textwrap.dedent("\n".join(own[1:])).split("\n"), nested=True)
            continue
        # Alone, an entry may parse where the whole did not; only an alias needs the whole.
        value = whole.get(key) if "*" in raw else None
        if value is None and _needs_yaml(key, raw):
            value = _mapping("\n".join([f"key: {own[0]}", *own[1:]]) + "\n").get("key")
        if raw in _NULLS:
            value = None
        elif value is None or raw.startswith("#") or (key in _PROSE and not _is_whole(value, raw)):
            value = raw
        if key in _PROSE and fields.get(key) and value != fields[key]:  # YAML would keep only the last
            value = f"{fields[key]} {value or ''}".strip()
        fields[key] = value
    return fields


def _needs_yaml(key: str, raw: str) -> bool:
    return raw.startswith(("'", '"', "|", ">")) or (key not in _PROSE and not re.fullmatch(r"[\w./-]*", raw))


def _is_whole(value: object, raw: str) -> bool:
    """Whether YAML's reading of a line of prose left nothing out."""
    quoted = raw[0] in "'\"" and raw[-1] == raw[0]
    return isinstance(value, str) and (quoted or bool(re.match(r"[|>][+\d-]{0,2}(?: |$)|\*\w+$", raw)))


def _mapping(text: str) -> dict[str, Any]:
    """Empty if `text` is not a YAML mapping."""
    if not any(mark in text for mark in ("[", "{", "'", '"', "|", ">", "*", "#", "- ", "? ", "\n ", "key: ")):
        return {}  # plain `key: words` lines, which need no parser
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # builds only strings, lists and dicts
    too_deep = InputError("too_deep", f"the frontmatter is nested more than {YAML_DEPTH} deep; flatten it")
    depth = aliases = 0
    try:
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > YAML_DEPTH:
                raise too_deep
            if aliases > YAML_ALIASES:
                raise InputError("too_deep", f"the frontmatter has more than {YAML_ALIASES} aliases; write them out")
        value = YAMLHandler().load(text, Loader=loader)
    except (yaml.YAMLError, ValueError) as error:  # ValueError: an escape or a byte that is not a character
        if re.search(rf"[\[{{]{{{YAML_DEPTH}}}", text):  # the scanner gave up before it had told of any level
            raise too_deep from error
        return {}
    return {str(key).lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
