"""Before Python 3.11.5 (Debian 12 has 3.11.2), `(?:X)*+` can match wrongly or never end. `(?>X)*+` means the same."""

import ast
import re

import pytest

from tests.support import ROOT

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\((?:\?>)?|\)(?P<possessive>(?:[*+?]|\{[\d,]+\})\+)?")


def repeats_a_plain_group(pattern):
    opened = []
    for token in _TOKEN.finditer(pattern):
        if token[0].startswith("("):
            opened.append(token[0])
        elif token[0].startswith(")") and (opened.pop() if opened else "") != "(?>" and token["possessive"]:
            return True
    return False


def literals(node):
    """Each string with its line. An f-string comes whole, with a letter for each of its fields."""
    if isinstance(node, ast.JoinedStr):
        yield node.lineno, "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.lineno, node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from literals(child)


@pytest.mark.parametrize(
    ("pattern", "unsafe"),
    [("(?:ab?c)*+", True), ("(?>a(?:bc){1,3}+)", True), ("(?>a(?:b)c)++", False), (r"[()]*+\)++(?:ab)*", False)],
)
def test_the_check_tells_plain_groups_from_atomic_ones(pattern, unsafe):
    assert repeats_a_plain_group(pattern) == unsafe


def test_every_group_that_is_repeated_possessively_is_atomic():
    unsafe = [
        f"{file.relative_to(ROOT)}:{line}"
        for file in ROOT.glob("exomemory/**/*.py")
        if re.search(r"\)(?:[*+?]|\{+[\d,]+\}+)\+", source := file.read_text(encoding="utf-8"))  # parsing is slow
        for line, text in literals(ast.parse(source))
        if repeats_a_plain_group(text)
    ]
    assert unsafe == []
