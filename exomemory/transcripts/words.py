"""The one place that decides what is the user's own words.

Claude Code records much else under the user's name: its own notices, an editor's selection, a paste, a plan that
Claude wrote, a script's prompt, the results of tools. `learn` and the prompt hook both ask here, so this module
imports nothing but `re`, and a pattern is compiled only for a text that may match it.
"""

import re
from collections.abc import Mapping
from typing import Any

GAP = "[…]"  # stands where text is left out
EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")

_MACHINE_MADE = (
    *("<bash-", "<local-command-", "<task-notification", "[Request interrupted", "Implement the following plan:\n"),
    *("This session is being continued from a previous conversation", "Caveat: The messages below were generated"),
    *("Stop hook feedback:", "SubagentStop hook feedback:", '{"task_id"'),
)
_MACHINE_SOURCES = ("loop_wakeup", "schedule_wakeup", "system")  # of a prompt hook's event
_SCRIPTS = ("sdk-", "mcp", "claude-code-github-action")  # how the names of their entry points start
# Claude Code's own tags, such as <system-reminder> and <ide_selection>, have two words or more, except <channel>.
_TAG = (
    r"(?m)(?:^[ \t]*|(?=<system-|<ide_|<pasted_))"
    r"<([a-z]++(?>[-_][a-z]++)++|channel(?= source=))( [^<>\n]*+)?>"
)
# These hold other people's text, which may include the closing tag.
_FOREIGN_TAGS = ("ide_", "pasted_", "teammate-", "channel", "bash-", "local-command-", "task-")
_OWN_TAGS = ("system-", *_FOREIGN_TAGS)  # any other tag that is not closed is something that the user typed
_FENCE = r"(?m)(`{3,}+|^[ \t]*+~{3,}+)(?=([^`~\n]*+)(.?))"
_INLINE_CHARS = 24  # between two fences on one line: a command's name, and too short for a sentence
_QUOTED_LINES = r"(?m)(?>^[ \t]*+[>＞].*+\n?)++"
# What follows one of exomemory's own skills is a query, or has been saved already.
_OWN_SKILLS = r"exomemory:\S*|remember|recall|learn|consolidate|memory-\S*"
_REFUSAL = "The user doesn't want to proceed"
_REFUSAL_REASON = r"(?s)(?:reason for the rejection|the user said):(.*?)(?:\n\nNote: The user|\Z)"
# Claude Code words these tools' errors itself. Any other tool's error may be the text of a page, a file or a server.
_TOOLS_WITH_OWN_ERRORS = (*EDITING_TOOLS, "ExitPlanMode", "EnterPlanMode", "AskUserQuestion")


def typed(prompt: object) -> str:
    """What the user typed, of a prompt's text or of a message's blocks; empty if nothing.

    GAP stands for a paste, a fenced block or a quotation. Each block is judged apart, since an editor adds its own.
    """
    return "\n".join(filter(None, map(_typed, texts(prompt))))


def of_event(event: Mapping[str, Any]) -> str:
    """What the user typed, of the prompt in a UserPromptSubmit event."""
    return "" if event.get("source") in _MACHINE_SOURCES else typed(event.get("prompt"))


def is_from_user(record: Mapping[str, Any]) -> bool:
    """Whether a person sent the prompt in this line of a transcript, and it is not a plan that Claude wrote."""
    if record.get("isMeta") or record.get("planContent") or record.get("commandMode", "prompt") != "prompt":
        return False
    origin = record.get("origin")
    return origin.get("kind", "human") == "human" if isinstance(origin, dict) else not is_scripted(record)


def is_scripted(record: Mapping[str, Any]) -> bool:
    """Whether a script started the Claude Code that wrote this line, as `claude -p` and the SDKs do."""
    return str(record.get("entrypoint")).startswith(_SCRIPTS)


def starts_turn(record: Mapping[str, Any]) -> bool:
    """Whether this line is a prompt or a command, or the note that Claude Code puts before a local command."""
    found = texts(_message(record).get("content")) if record.get("type") == "user" else []
    is_notice = record.get("isMeta") or not is_from_user({"origin": record.get("origin")})
    if not found or found[0].startswith(("[Request interrupted", "<task-notification")):
        return False
    return found[0].startswith("<local-command-caveat") or not is_notice


def prose(record: Mapping[str, Any]) -> str:
    """What Claude said in this line. Claude Code writes errors and fillers under Claude's name too."""
    message = _message(record)
    if record.get("type") != "assistant" or record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
        return ""
    return "\n".join(texts(message.get("content"))).strip()


def _message(record: Mapping[str, Any]) -> dict[str, Any]:
    message = record.get("message")
    return message if isinstance(message, dict) else {}


def is_command(text: str) -> bool:
    """Whether a text is a slash command or a shell command. A path is neither."""
    return bool(re.match(r"!|/[\w:-]+(?:\s|$)", text))


def refusal_reason(result: Mapping[str, Any]) -> str:
    """The reason in a tool's result that reads as the user turning the call down. See `is_real_refusal`."""
    text = "\n".join(texts(result.get("content"))) if result.get("is_error") else ""
    reason = re.search(_REFUSAL_REASON, text) if text.startswith(_REFUSAL) else None
    return _typed(reason[1]) if reason else ""


def is_real_refusal(record: Mapping[str, Any], tool: str) -> bool:
    """Whether a refusal in this line cannot be the tool's imitation. Only recent releases mark the real ones."""
    if "toolDenialKind" in record:
        return bool(record["toolDenialKind"] == "user-rejected")
    return tool in _TOOLS_WITH_OWN_ERRORS


def was_stopped(record: Mapping[str, Any], result: Mapping[str, Any]) -> bool:
    """Whether a tool's error says that the user, a rule or a hook stopped the call, and not that it failed."""
    text = "\n".join(texts(result.get("content")))
    return "toolDenialKind" in record or text.startswith((_REFUSAL, "[Request interrupted", "PreToolUse:"))


def answers(record: Mapping[str, Any], tool: str) -> dict[str, str]:
    """The user's answers, by the question that Claude asked. Any other tool could return a field of that name."""
    result = record.get("toolUseResult")
    given = result.get("answers") if tool == "AskUserQuestion" and isinstance(result, dict) else None
    return {question: typed(answer) for question, answer in given.items()} if isinstance(given, dict) else {}


def blocks(content: object, kind: str) -> list[dict[str, Any]]:
    """The blocks of one type in a message's content."""
    found = content if isinstance(content, list) else ()
    return [block for block in found if isinstance(block, dict) and block.get("type") == kind]


def texts(content: object) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in blocks(content, "text") if isinstance(block.get("text"), str)]


def without_fenced(text: str) -> str:
    """`text` with GAP for each fenced block. One that is never closed runs to the end."""
    if "```" not in text and "~~~" not in text:
        return text
    kept, at = [], 0
    opened: list[re.Match[str]] = []
    for fence in re.finditer(_FENCE, text):
        mark, ends_line = fence[1].strip(), not (fence[2].strip() or fence[3])
        if not opened:
            opened.append(fence)
            continue
        first, is_inline = opened[0], fence.start() == opened[-1].end(2) and not text[fence.start() - 1].isspace()
        if not mark.startswith(first[1].strip()):
            continue
        if not (ends_line or is_inline or fence[2][:1].isspace() or fence[2][:1] > "\x7f"):
            opened.append(fence)  # a pasted document has blocks of its own, which name their language
            continue
        opened.pop()
        if not opened and not (is_inline and len(first[2]) <= _INLINE_CHARS):
            kept += [text[at : first.start()], GAP]
            at = fence.end()
    return "".join([*kept, f"{text[at : opened[0].start()]}{GAP}" if opened else text[at:]])


def _typed(text: str) -> str:
    text = text.replace("\r\n", "\n").strip()
    if text.startswith(("<command-name>", "<command-message>")):
        name = re.search(r"<command-name>\s*/?([^<\s]*)", text)
        arguments = re.search(r"(?s)<command-args>(.*)</command-args>", text)
        text = arguments[1].strip() if arguments and not (name and re.fullmatch(_OWN_SKILLS, name[1])) else ""
    elif text.startswith("/") and re.match(rf"/(?:{_OWN_SKILLS})(?:\s|$)", text):
        return ""
    if text.startswith(_MACHINE_MADE) or (text := _without_tagged(text)).startswith(_MACHINE_MADE):
        return ""
    text = without_fenced(text)
    if ">" in text or "＞" in text:
        text = re.sub(_QUOTED_LINES, f"{GAP}\n", text)
    return text.strip() if text.replace(GAP, "").strip() else ""


def _without_tagged(text: str) -> str:
    if "<" not in text:
        return text
    kept, at, closed = [], 0, set(re.findall(r"</([a-z_-]++)", text))
    for tag in re.finditer(_TAG, text):
        name = tag[1]
        if tag.start() < at:
            continue
        end = _end_of(tag, text) if name in closed else None
        if end is None and not name.startswith(_OWN_TAGS):
            closed.discard(name)
            continue
        kept += [text[at : tag.start()], GAP * name.startswith("pasted_")]
        at = end or len(text)
    return "".join([*kept, text[at:]]).strip()


def _end_of(tag: re.Match[str], text: str) -> int | None:
    """Where the tagged text ends: after the last closing tag that can be its own, since it may quote one."""
    name = tag[1]
    following = -1 if name.startswith(_FOREIGN_TAGS) else text.find(f"<{name}>", tag.end())
    # A paste's closing tag repeats its id.
    for closing in (f"</{name}{tag[2] or ''}>", f"</{name}>"):
        if (start := text.rfind(closing, tag.end(), len(text) if following < 0 else following)) >= 0:
            return start + len(closing)
    return None
