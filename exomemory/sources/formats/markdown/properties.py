"""The frontmatter keys that are part of a note's context: its status, its scope, and whatever else a person set."""

from typing import NamedTuple

from exomemory.markdown.front_matter import FrontMatter
from exomemory.memory import Kind
from exomemory.text.normalise import clean, one_line

TOPIC_TYPES = ("user", "feedback", "project", "reference")  # Claude Code's
# Whether a note holds, and where: in the words of ADRs, Claude Code, Cursor, Copilot, Windsurf and Kiro.
_CONDITIONS = {
    key.lower(): key
    for key in (
        *("status", "ステータス", "状態", "superseded_by", "superseded-by", "deprecated", "draft"),
        *("paths", "globs", "alwaysApply", "applyTo", "trigger", "inclusion", "fileMatchPattern"),
    )
}
_FIELDS = {"name", "title", "description", "summary", "tags", "date", "created", "importance", "pinned"}
# Tools write these for themselves.
_BOOKKEEPING = {
    *("id", "uid", "uuid", "permalink", "slug", "layout", "cssclass", "cssclasses", "modified", "updated"),
    *("originsessionid", "node_type", "previous_descriptions"),
}


class Properties(NamedTuple):
    conditions: list[str]
    others: list[str]


def properties(front_matter: FrontMatter) -> Properties:
    """Each as `key: value`."""
    fields = dict(front_matter.fields)
    if isinstance(nested := fields.get("metadata"), dict):
        del fields["metadata"]
        fields = nested | fields
    said = {key: text for key, value in fields.items() if (text := one_line(clean(_text(value))))}
    if said.get("globs") and said.get("alwaysapply", "").lower() == "false":
        del said["alwaysapply"]  # the globs say so
    for key in ("type", "kind"):
        if said.get(key, "").lower() in (*TOPIC_TYPES, *Kind):
            del said[key]
    conditions = [f"{spelling}: {said.pop(key)}" for key, spelling in _CONDITIONS.items() if key in said]
    others = [f"{key}: {value}" for key, value in said.items() if key not in _FIELDS and key not in _BOOKKEEPING]
    return Properties(conditions, others)


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_text(item)}" for key, item in value.items())
    return ", ".join(map(_text, value)) if isinstance(value, list) else str(value or "")
