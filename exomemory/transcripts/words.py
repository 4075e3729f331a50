"""The user's own words, told apart from all else that Claude Code records under the user's name."""

import re
from typing import Any

from exomemory.claude_code import as_object
from exomemory.text.normalise import clean
from exomemory.text.secrets import mask

GAP = "[…]"  # where text is left out
_MACHINE_MADE = (
    *("<bash-", "<local-command-", "<task-notification", "[Request interrupted"),
    *("This session is being continued from a previous conversation", "Caveat: The messages below were generated"),
    *("Stop hook feedback:", "SubagentStop hook feedback:", '{"task_id"'),
)
# Claude Code's own tags, such as <system-reminder> and <ide_selection>, all have two words or more.
_TAG = re.compile(r"(?m)(?:^[ \t]*|(?=<system-|<ide_))<([a-z]++(?>[-_][a-z]++)++)(?: [^>\n]*+)?>")
_OWN_TAGS = ("system-", "ide_", "bash-", "local-command-", "task-")  # any other that is not closed is the user's
_COMMAND = re.compile(r"<command-name>\s*/?([^<\s]*)")
_ARGUMENTS = re.compile(r"(?s)<command-args>(.*)</command-args>")
# What follows one of exomemory's own skills is a query, or has been saved already.
_OWN_COMMANDS = re.compile(r"exomemory:.*|remember|recall|learn|consolidate|memory-.*")
_REFUSAL = "The user doesn't want to proceed"
_REFUSAL_REASON = re.compile(r"(?s)(?:reason for the rejection|the user said):(.*?)(?:\n\nNote: The user|\Z)")
_FENCED = re.compile(r"(?ms)^[ \t]*+(```(?!`*+[^`\n]++`)|~~~).*?(?:^[ \t]*+\1|\Z)")
_SNIPPET_CHARS = 300  # a longer block of code is a paste
# How much is masked beyond what is kept of a text, so that no cut parts a secret from the start that gives it away.
_MARGIN_CHARS, _KEY_MARGIN_CHARS = 200, 8000
_LONG_WORD = re.compile(r"[!-~]{60}")  # a line of a private key has 64 characters


def blocks(content: object, kind: str) -> list[dict[str, Any]]:
    """The blocks of one type in a message's content."""
    found = content if isinstance(content, list) else ()
    return [block for block in found if isinstance(block, dict) and block.get("type") == kind]


def texts(content: object) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in blocks(content, "text") if isinstance(block.get("text"), str)]


def typed(content: object) -> str:
    """What the user typed, of a prompt. Each block is judged apart, since an editor adds its own to the message."""
    return "\n".join(filter(None, map(_typed, texts(content))))


def _typed(text: str) -> str:
    text = text.strip()
    if text.startswith(("<command-name>", "<command-message>")):
        name, arguments = _COMMAND.search(text), _ARGUMENTS.search(text)
        return arguments[1].strip() if arguments and not (name and _OWN_COMMANDS.fullmatch(name[1])) else ""
    rest = "" if text.startswith(_MACHINE_MADE) else _without_inserted(text)
    return "" if rest.startswith(_MACHINE_MADE) else rest


def _without_inserted(text: str) -> str:
    kept, at, unclosed = [], 0, set()
    for tag in _TAG.finditer(text):
        name = tag[1]
        if tag.start() < at or name in unclosed:
            continue
        end = text.find(f"</{name}>", tag.end())
        if end < 0 and not name.startswith(_OWN_TAGS):
            unclosed.add(name)
            continue
        kept.append(text[at : tag.start()])
        at = len(text) if end < 0 else end + len(f"</{name}>")
    return "".join([*kept, text[at:]]).strip()


def is_command(text: str) -> bool:
    """Whether a queued text is a command, which is recorded again when it runs. A path is none."""
    return bool(re.match(r"!|/[\w:-]+(?:\s|$)", text))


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
    if not (text := clean(text)):
        return ""
    if "```" in text or "~~~" in text:
        text = _FENCED.sub(lambda block: block[0] if len(block[0]) <= _SNIPPET_CHARS else GAP, text)
    text = _ends(text, head + _KEY_MARGIN_CHARS, tail + _KEY_MARGIN_CHARS)
    left_out = text[head : max(len(text) - tail, 0)]
    beside_cuts = f"{left_out[:_MARGIN_CHARS]}\n{left_out[-_MARGIN_CHARS:]}"
    margin = _KEY_MARGIN_CHARS if _LONG_WORD.search(beside_cuts) else _MARGIN_CHARS
    with_margins = _ends(text, head + margin if head else 0, tail + margin if tail else 0)
    return _ends(mask(with_margins).text, head, tail)


def _ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{GAP}\n{text[len(text) - tail :]}".strip()
