"""A command line, split into simple commands and their words.

`shlex` cannot do this: it knows no line ends, here-documents or PowerShell, gives up at an unclosed quote, and takes
longer to import than the hook before a command may run.
"""

_SEPARATORS = ";|&\n()"
_WORD_ENDS = " \t\r\u3000<>" + _SEPARATORS


def simple_commands(line: str, *, powershell: bool = False) -> list[list[str]]:
    """Quoted text is one word, without its quotes. Comments and the bodies of here-documents are left out."""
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
