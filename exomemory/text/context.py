"""A note's context as one line, which is stored as its title: `[status: …; paths: …] File > Heading (key: value)`."""

import re
from collections.abc import Iterable

from exomemory.text.normalise import SUMMARY_CHARS

_PARTS = r"(\[[^\[\]:]+: (?>[^\[\]]|\[[^\[\]]*\])*+\](?: |$))?(.*?)((?:^| )\([^():]+: .*\))?"
# The start of a word, so that `fallbacks` finds `fallback`; a number; or one Japanese character.
_WORD = r"([a-z]{3,4})[a-z]*|(\d+|[^\x00-\x7f])"
_LAST_HIRAGANA = "ゟ"  # particles and endings are in every sentence
# The conditions that limit a rule to some files, in the words of Claude Code, Cursor, Copilot and Kiro.
SCOPE_KEYS = ("paths", "globs", "applyTo", "fileMatchPattern")
_GLOB = r"(?>\{[^{}]*+\}|[^,])++"  # a comma between braces belongs to the glob


def context_line(conditions: Iterable[str], labels: Iterable[str], properties: Iterable[str] = ()) -> str:
    """`conditions` say whether and where the note holds. They come first, so that no shortened line loses them."""
    first, last = "; ".join(conditions), "; ".join(properties)
    return " ".join(filter(None, (first and f"[{first}]", " > ".join(filter(None, labels)), last and f"({last})")))


def context_parts(line: str) -> set[str]:
    """Each condition, label and property."""
    first, labels, last = _split(line)
    return {*first.strip()[1:-1].split("; "), *re.split(" > | — ", labels), *last.strip()[1:-1].split("; ")} - {""}


def scope_globs(line: str) -> tuple[str, ...]:
    """The globs, relative to the repository, of the files that a rule is limited to. Empty if it has no such limit."""
    conditions = _split(line)[0].strip()[1:-1].split("; ") if line.startswith("[") else []
    if "alwaysapply: true" in map(str.lower, conditions):
        return ()
    lists = [globs for key, _, globs in (each.partition(": ") for each in conditions) if key in SCOPE_KEYS]
    found = (glob.strip(" \"'").removeprefix("./") for globs in lists for glob in re.findall(_GLOB, globs))
    return tuple(dict.fromkeys(filter(None, found)))


def beside_summary(line: str, summary: str, text: str) -> str:
    """`line` without the labels that only reword a file's description. Conditions and properties always stay."""
    first, labels, last = _split(line)
    # A short text may be shown in place of its summary, so it must say the same.
    shown = [_words(summary)] if len(text) > SUMMARY_CHARS else [_words(summary), _words(text)]
    kept = [label for label in labels.split(" — ") if not all(_mostly_in(_words(label), words) for words in shown)]
    return " ".join(filter(None, (first.strip(), " — ".join(kept), last.strip())))


def _split(line: str) -> tuple[str, str, str]:
    found = re.fullmatch(_PARTS, line, re.S) if line.startswith("[") or line.endswith(")") else None
    return (found[1] or "", found[2], found[3] or "") if found else ("", line, "")


def _words(text: str) -> set[str]:
    found = re.findall(_WORD, text.lower())
    return {
        stem.removesuffix("s") or other for stem, other in found if stem or other.isdigit() or other > _LAST_HIRAGANA
    }


def _mostly_in(words: set[str], others: set[str]) -> bool:
    missing = words - others
    return bool(words) and len(missing) * 2 <= len(words) and not any(map(str.isdigit, missing))
