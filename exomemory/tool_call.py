"""A tool call as triggers see it: a command line split into words, or a file's path with the text written to it.

This runs before every command and edit, so it imports nothing that takes time.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SHELLS = ("Bash", "PowerShell")
_NEW_TEXT = {"Edit": "new_string", "MultiEdit": "new_string", "Write": "content", "NotebookEdit": "new_source"}
_SEPARATORS = ";|&\n()"
_WORD_ENDS = " \t\r\u3000<>" + _SEPARATORS


class Action:
    """With a `path`, an edit or a read, and `text` is what is written. Without one, `text` is a command line."""

    def __init__(self, text: str = "", path: str = "", *, powershell: bool = False) -> None:
        self.text = text
        self.path = path  # from the top of the repository, with forward slashes; outside it, from `/` or `~/`
        self.powershell = powershell
        self.folded = text.casefold()
        self.searched = path.casefold() or self.folded  # where a trigger's `needle` is looked for
        self._commands: list[list[str]] | None = None

    @property
    def commands(self) -> list[list[str]]:
        if self._commands is None:
            line = self.folded if self.powershell else self.text  # PowerShell does not mind case
            self._commands = simple_commands(line, powershell=self.powershell)
        return self._commands


def action_of(event: dict[str, Any], root: str) -> Action | None:
    """The tool call of a hook's event, or None if it is of no kind that triggers know. `root` is the repository."""
    tool, given = text_field(event, "tool_name"), event.get("tool_input")
    if not isinstance(given, dict):
        return None
    if tool in _SHELLS:
        return Action(text_field(given, "command"), powershell=tool == "PowerShell")
    path = text_field(given, "file_path") or text_field(given, "notebook_path")
    if not path or "\0" in path or (tool != "Read" and tool not in _NEW_TEXT):
        return None
    edits = [given, *given["edits"]] if isinstance(given.get("edits"), list) else [given]
    text = "\n".join(text_field(edit, _NEW_TEXT.get(tool, "")) for edit in edits if isinstance(edit, dict))
    return Action(text, _within(root, os.path.join(text_field(event, "cwd") or root, os.path.expanduser(path))))


def _within(root: str, path: str) -> str:
    """`path` from the top of the repository, or of its worktree. Outside them it starts with `~/` or `/`."""
    path = os.path.abspath(path)
    resolved = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    for each in (path, resolved):
        top = each
        while top != (top := os.path.dirname(top)):
            if os.path.normcase(top) == os.path.normcase(root) or _is_worktree(top):
                return each[len(top) :].replace(os.sep, "/").lstrip("/")
    home = os.path.expanduser("~")
    outside = f"~{path[len(home) :]}" if path.startswith(home + os.sep) else os.path.splitdrive(path)[1]
    return outside.replace(os.sep, "/")


def _is_worktree(folder: str) -> bool:
    """A submodule has a `.git` file too, but it points into `modules`."""
    pointer = os.path.join(folder, ".git")
    if not os.path.isfile(pointer):
        return False
    with open(pointer, "rb") as file:
        return file.read().strip().replace(b"\\", b"/").split(b"/")[-2:-1] == [b"worktrees"]


def text_field(record: dict[str, Any], name: str) -> str:
    value = record.get(name)
    return value if isinstance(value, str) else ""


def simple_commands(line: str, *, powershell: bool = False) -> list[list[str]]:
    """Quoted text is one word, without its quotes. Comments and the bodies of here-documents are left out.

    `shlex` knows no line ends, here-documents or PowerShell, gives up at an unclosed quote, and is slow to import.
    """
    commands: list[list[str]] = [[]]
    delimiters: list[str] = []  # of the here-documents that start on the next line
    escape = "`" if powershell else "\\"
    separators = _SEPARATORS + ("{}" if powershell else "`")
    at = 0
    while at < len(line):
        char = line[at]
        if char == "#":
            at = _line_end(line, at)
        elif line.startswith((f"{escape}\n", f"{escape}\r\n"), at):
            at = _line_end(line, at) + 1
        elif line.startswith("<<", at) and not powershell:
            at, delimiter = _here_document(line, at)
            delimiters += filter(None, [delimiter])
        elif char in "<>" or line.startswith("&>", at):
            start, at = at, at + 1
            while line[at : at + 1] in (">", "&"):
                at += 1
            commands[-1].append(line[start:at])
        elif char in separators:
            commands.append([])
            at += 1
            while char == "\n" and delimiters:
                at = _past_body(line, at, delimiters.pop(0))
        elif char in _WORD_ENDS:
            at += 1
        else:
            at, word = _word(line, at, escape, _WORD_ENDS + separators)
            commands[-1].append(word)
    return [words for words in commands if words]


def _word(line: str, at: int, escape: str, ends: str) -> tuple[int, str]:
    """Where the word that starts at `at` ends, and its text."""
    pieces = []
    while at < len(line) and (char := line[at]) not in ends:
        if char in "'\"" and (end := _closing_quote(line, at, escape)):
            pieces.append(line[at + 1 : end])
            at = end + 1
        elif char == escape:
            pieces.append(line[at + 1 : at + 2].strip("\r\n"))
            at += 2
        else:
            pieces.append(char)
            at += 1
    return at, "".join(pieces)


def _closing_quote(line: str, start: int, escape: str) -> int:
    """0 if there is none, and then the quote is a character like any other."""
    quote, at = line[start], start + 1
    if quote == "'":
        return max(line.find(quote, at), 0)
    while at < len(line) and line[at] != quote:
        if line.startswith("$(cat <<", at):  # how Claude writes a commit message, which may hold quotes of its own
            at, delimiter = _here_document(line, at + len("$(cat "))
            at = _past_body(line, _line_end(line, at) + 1, delimiter) if delimiter else at
        else:
            at += 2 if line[at] == escape else 1
    return at if at < len(line) else 0


def _here_document(line: str, at: int) -> tuple[int, str]:
    """Where the `<<EOF` at `at` ends, and its delimiter. `<<<` has none."""
    if line.startswith("<<<", at):
        return at + 3, ""
    at += 2
    while line[at : at + 1] in ("-", " ", "\t"):
        at += 1
    return _word(line, at, "\\", _WORD_ENDS)


def _past_body(line: str, start: int, delimiter: str) -> int:
    """Where the line after `delimiter` starts. Without one it was no here-document, as in `$((1 << n))`."""
    at = start
    while at < len(line):
        end = _line_end(line, at)
        if line[at:end].strip() == delimiter:
            return end + 1
        at = end + 1
    return start


def _line_end(line: str, at: int) -> int:
    end = line.find("\n", at)
    return len(line) if end < 0 else end
