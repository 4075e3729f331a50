"""The user's word that a value is no secret holds on every later path."""

import json

import pytest

from exomemory import Exomemory
from exomemory.text.not_secret import MARK
from tests.support import markdown, run

VALUE = "walnut" + "42"
# In each, a title's usual end falls between the value and its mark.
NOTES = [
    f"On the kiosk in the lobby the demo password is {VALUE} {MARK} and is printed on its side",
    f"ロビーに置いてあるキオスク端末で使っているデモ用の共有アカウントのパスワードは {VALUE} {MARK} だ",
]


def codes(memory):
    return [warning.code for warning in memory.warnings]


def test_the_warning_says_how_to_keep_the_value(m):
    assert VALUE not in m.remember(f"The demo password is {VALUE}").memory.text
    (warning,) = [warning for warning in m.warnings if warning.code == "secret_masked"]
    assert MARK in warning.message


@pytest.mark.parametrize("text", NOTES, ids=["en", "ja"])
def test_a_marked_value_is_stored_shown_and_exported(m, home, tmp_path, text):
    assert m.remember(text, kind="preference").memory.text == text
    assert "secret_masked" not in codes(m)
    assert "[masked:" not in str(markdown(home))
    assert "looks like a secret" not in run("doctor").stdout
    assert VALUE in run("hook", "session-start", stdin=json.dumps({"cwd": ".", "source": "startup"})).stdout
    m.export(tmp_path / "out.jsonl")
    assert "[masked:" not in (tmp_path / "out.jsonl").read_text(encoding="utf-8")
    with Exomemory(tmp_path / "other") as other:
        other.import_from(tmp_path / "out.jsonl")
        assert [memory.text for memory in other.list()] == [text]


def test_a_marked_value_reaches_the_model(m, claude):
    m.remember(NOTES[0])
    assert VALUE in str(claude.requests)


def test_an_edit_brings_back_a_value_that_was_masked(m):
    saved = m.remember(f"The demo password is {VALUE}").memory
    assert m.edit(saved.id, NOTES[0]).text == NOTES[0]
