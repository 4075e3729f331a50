import pytest

from exomemory.text.context import scope_globs


@pytest.mark.parametrize(
    ("line", "globs"),
    [
        ("[paths: app/[id]/**, lib/**] lint", ("app/[id]/**", "lib/**")),
        ("[status: draft; globs: *.{ts,tsx},./web/**] lint (owner: ops)", ("*.{ts,tsx}", "web/**")),
        ("[applyTo: **/*.py]", ("**/*.py",)),
        ("[globs: *.ts; alwaysApply: true] lint", ()),
        ("[Never] > paths: web", ()),
        ("", ()),
    ],
)
def test_a_rules_scope_is_read_back_from_its_context(line, globs):
    assert scope_globs(line) == globs
