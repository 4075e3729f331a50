"""Markdown has more than one way to write a comment."""

import re

# Code and HTML comments are matched only to be passed over.
_OTHER_COMMENT = (
    r"(?m)^[ \t]*+(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?s:.*?)(?:^[ \t]*+(?P=fence)|\Z)|`[^`\n]*+`"
    r"|<!--(?>(?!-->|<!--)(?s:.))*+-->"
    r"|^%%(?P<block>(?>(?!%%)(?s:.))*+)%%[ \t]*+$|(?<!\S)%%(?P<inline>(?>(?!%%).)*+)%%"  # Obsidian's
    r"|^\[(?://|comment)\]: (?:#|<>) (?P<link>.*)"  # a link definition that nothing refers to
)


def as_html(text: str) -> str:
    """`text`, line for line, with `%% … %%` and `[//]: # (…)` written as `<!-- … -->`."""
    if not any(mark in text for mark in ("%%", "[//]", "[comment]")):
        return text
    return re.sub(_OTHER_COMMENT, _rewritten, text)


def _rewritten(found: re.Match[str]) -> str:
    return f"<!--{found[form]}-->" if (form := found.lastgroup) and form != "fence" else found[0]
