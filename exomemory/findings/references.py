"""The links in a text, and the files that it names."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from exomemory.findings.prose import line_at, prose, without_code
from exomemory.text.compare.words import fold

_LINK = re.compile(
    r"\[\[(?P<wiki>[^\s\[\]|#][^\[\]|#\n]{0,200}+)(?:[|#][^\[\]\n]{0,200}+)?\]\](?!\()"
    r"|(?<!\\)\]\((?:<(?P<angled>[^<>\n]{1,300}+)>|(?P<plain>(?>[^()\n\"]|\([^()\n]{0,40}+\)){1,300}+))(?:\"[^\"\n]*+\")?\)"
    r"|^ {0,3}\[(?!\^)[^\[\]\n]{1,100}+\]: ++(?P<defined>\S{1,300}\.\w{1,8})$",
    re.M,
)
_NOT_A_FILE = re.compile(r"^[A-Za-z][\w+.-]*:|^[/~\\]|[<>{}*$\x00]|\.\.\.|…|path/to/")
_NOT_A_PAGE = re.compile(r"[<>{}$\"'=]|^[\d\s,.-]+$|^:")  # a placeholder, a shell test, or nested lists
_PATH = re.compile(r"(?<![\w./~$:@*{}<>\\-])[\w.-]++(?>/[\w.@-]++)*+(?![/*{<(])", re.ASCII)
_QUOTED_PATH = re.compile(r"`([\w.-]++(?>/[\w.@-]++)++)`")
_EXTENSION = re.compile(r"\w\.[A-Za-z][A-Za-z0-9]{0,7}$")
_KNOWN_ABSENT = re.compile(
    r"(?i)\b(?:remov|delet|renam|creat|generat|no longer|gone|old\b|former|never|e\.g|example|todo|will\b|not exist)"
    r"|削除|廃止|旧|作成|生成|作ら|予定|例|存在しな"
)
_NOTE_TYPE = re.compile(r"^(?:user|feedback|project|reference)[-_]")


class Reference(NamedTuple):
    target: str
    offset: int
    wiki: bool = False


def links(text: str) -> Iterator[Reference]:
    """Links to other pages, and to files by a relative path. Code only shows what a link looks like."""
    if "](" not in text and "[[" not in text and "]: " not in text:
        return
    for found in _LINK.finditer(without_code(text)):
        if found["wiki"]:
            if not _NOT_A_PAGE.search(found["wiki"]):
                yield Reference(found["wiki"].strip().rstrip("\\"), found.start(), wiki=True)
            continue
        written = re.split("[#?]", found["angled"] or found["plain"] or found["defined"])[0].strip()
        target = re.sub(r":\d+(?:-\d+)?$", "", unquote(written))
        if ("." in target or "/" in target) and not _NOT_A_FILE.search(target):
            yield Reference(target, found.start())


def page_key(name: str) -> str:
    """What a wiki link and the page that it means have in common, however each is spelled."""
    name = fold(name).casefold().rpartition("/")[2].removesuffix(".md")
    return re.sub(r"[\W_]", "", _NOTE_TYPE.sub("", name))


def named_files(text: str) -> Iterator[Reference]:
    """What looks like a relative path, other than the target of a link."""
    text = prose(text)
    for word in {word for word in text.split() if "." in word[:-1] and "](" not in word}:
        for name in {*_PATH.findall(word), *_QUOTED_PATH.findall(word)}:
            if _EXTENSION.search(name := name.rstrip(".")) and ".." not in name:
                yield Reference(name.removeprefix("./"), text.find(name))


def expects_file(text: str, offset: int) -> bool:
    """False where the line itself says that the file has gone, is yet to come, or is only an example."""
    return not _KNOWN_ABSENT.search(
        _PATH.sub(lambda word: "" if "." in word[0][:-1] else word[0], line_at(text, offset))
    )
