"""The user's own words, told apart from all else that Claude Code records under the user's name."""

import re
from typing import Any

from exomemory.formats.claude_code import as_object
from exomemory.text.normalise import clean
from exomemory.text.secrets import mask

GAP = "[…]"  # where text is left out
_MACHINE_MADE = (
    *("<bash-", "<local-command-", "<task-notification", "[Request interrupted"),
    *("This session is being continued from a previous conversation", "Caveat: The messages below were generated"),
)
# Claude Code's own tags, such as <system-reminder> and <ide_selection>, all have two words or more.
_INSERTED = re.compile(r"(?ms)(?:^[ \t]*|(?=<system-|<ide_))<([a-z]++(?:[-_][a-z]++)++)(?: [^>\n]*+)?>.*?(?:</\1>|\Z)")
_COMMAND = re.compile(r"<command-name>\s*/?([^<\s]*)")
_ARGUMENTS = re.compile(r"(?s)<command-args>(.*)</command-args>")
# What follows one of exomemory's own skills is a query, or has been saved already.
_OWN_COMMANDS = re.compile(r"exomemory:.*|remember|recall|learn|consolidate|memory-.*")
_REFUSAL = "The user doesn't want to proceed"
_REFUSAL_REASON = re.compile(r"(?s)(?:reason for the rejection|the user said):(.*?)(?:\n\nNote: The user|\Z)")
_FENCED = re.compile(r"(?ms)^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)")
_SNIPPET_CHARS = 300  # a longer block of code is a paste
# How much is masked beyond what is kept of a text, so that no cut parts a secret from the start that gives it away.
_TOKEN_CHARS, _KEY_CHARS = 2000, 8000


def blocks(content: object) -> list[dict[str, Any]]:
    """A message's content, which is a text or a list of blocks."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def texts(content: object) -> list[str]:
    found = (block.get("text") for block in blocks(content) if block.get("type") == "text")
    return [text for text in found if isinstance(text, str)]


def typed(content: object) -> str:
    """What the user typed, of a prompt. Each block is judged apart, since an editor adds its own to the message."""
    return "\n".join(filter(None, map(_typed, texts(content))))


def _typed(text: str) -> str:
    text = text.strip()
    if text.startswith(("<command-name>", "<command-message>")):
        name, arguments = _COMMAND.search(text), _ARGUMENTS.search(text)
        return arguments[1].strip() if arguments and not (name and _OWN_COMMANDS.fullmatch(name[1])) else ""
    return "" if text.startswith(_MACHINE_MADE) else _INSERTED.sub("", text).strip()


def refusal_reason(result: dict[str, Any]) -> str:
    """What the user said on turning a tool call down."""
    text = "\n".join(texts(result.get("content"))) if result.get("is_error") else ""
    reason = _REFUSAL_REASON.search(text) if text.startswith(_REFUSAL) else None
    return _typed(reason[1]) if reason else ""


def answers(record: dict[str, Any]) -> dict[str, str]:
    """The user's answers, by the question that Claude asked."""
    given = as_object(as_object(record.get("toolUseResult")).get("answers"))
    return {question: answer for question, answer in given.items() if isinstance(answer, str)}


def excerpt(text: str, head: int, tail: int) -> str:
    """The first `head` and last `tail` characters of `text`, without secrets or long blocks of code."""
    text = _FENCED.sub(lambda block: block[0] if len(block[0]) <= _SNIPPET_CHARS else GAP, clean(text))
    margin = _KEY_CHARS if "PRIVATE KEY" in text else _TOKEN_CHARS
    return _ends(mask(_ends(text, head and head + margin, tail and tail + margin)).text, head, tail)


def _ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{GAP}\n{text[len(text) - tail :]}".strip()
