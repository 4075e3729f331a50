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
    end: int  # the index of the line after the closing `---`, or without one after the last entry
    closed: bool = True

    def text(self, key: str) -> str:
        """A field at the top level or under `metadata`; "" unless it is text."""
        nested = self.fields.get("metadata")
        value = self.fields.get(key) or (nested.get(key) if isinstance(nested, dict) else None)
        return value.strip() if isinstance(value, str) else ""


NO_FRONT_MATTER = FrontMatter({}, [], 0)


def read_front_matter(lines: Sequence[str]) -> FrontMatter | None:
    """None if the file has none. Raises InputError beyond a limit."""
    first = _block(lines, 0)
    # A tool that did not recognise the frontmatter has put its own above it.
    second = _block(lines, first.end) if first and first.closed else None
    if not first or not second or not second.closed:
        return first
    return FrontMatter(first.fields | second.fields, first.entries + second.entries, second.end)


def _block(lines: Sequence[str], at: int) -> FrontMatter | None:
    start = next((at for at in range(at, len(lines)) if lines[at].strip()), len(lines)) + 1
    if start > len(lines) or lines[start - 1].rstrip() != "---":
        return None
    end = next((at for at in range(start, len(lines)) if lines[at].rstrip() in ("---", "...")), len(lines))
    first = next((at for at in range(start, end) if lines[at].strip() and not lines[at].startswith("#")), end)
    if first == end or not _KEY.match(lines[first].lstrip()):
        return None  # prose between two rules
    text = _text_start(lines, first, end)
    end, closed = (end, end < len(lines)) if text is None else (text, False)
    check_length("the frontmatter", "\n".join(lines[start:end]), FRONTMATTER_CHARS)
    inner = textwrap.dedent("\n".join(lines[start:end])).split("\n")
    entries = [Property(key, top + start, bottom + start) for key, top, bottom in _entries(inner)]
    return FrontMatter(_fields(inner), entries, end + closed, closed)


def _text_start(lines: Sequence[str], first: int, end: int) -> int | None:
    """Where the note begins if the closing `---` was forgotten, so that the one at `end` is a rule or is missing."""
    blank, key, listing = None, "", False
    for at in range(first, end):
        line = lines[at]
        if not line.strip():
            blank = blank or at
        elif found := _KEY.match(line):
            key, listing = found[1].lower(), not line[found.end() :].strip()
        elif line[0] not in " \t#]}" and not (listing and line[0] == "-"):
            wrapped = key in _PROSE or not _SENTENCE.search(line)  # a value that runs on without its indent
            if blank or end == len(lines) or not wrapped:
                return blank or at
    return blank if end == len(lines) else None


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
        value = yaml.load(text, loader)
    except (yaml.YAMLError, ValueError) as error:  # ValueError: an escape or a byte that is not a character
        if re.search(rf"[\[{{]{{{YAML_DEPTH}}}", text):  # the scanner gave up before it had told of any level
            raise too_deep from error
        return {}
    return {str(key).lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
