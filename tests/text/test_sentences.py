import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.text.sentences import sentences


@pytest.mark.parametrize(
    "pieces",
    [
        ["Pin v1.2.3 in app.toml.", "Then retry!", "Did it work?"],
        ["Use a queue, e.g. SQS.", "Run `echo A. B` first."],
        ["Run git add . Before that, pull."],
        ["鍵を交換した。", "「完了。確認済み」と出た。", "次は？"],
    ],
)
def test_a_line_is_cut_only_where_a_sentence_ends(pieces):
    assert sentences(" ".join(pieces)) == pieces


def test_bullets_and_headings_are_pieces_and_a_wrapped_line_is_not():
    text = "## Steps\n1. Stop the\n   worker\n- drain it\n\n・再起動する"
    assert sentences(text) == ["## Steps", "1. Stop the\n   worker", "- drain it", "・再起動する"]


@pytest.mark.parametrize("code", ["```sh\nA. B.\n\n~~~\nC\n```", "~~~\nx\n~~~"])
def test_fenced_code_stays_whole(code):
    assert sentences(f"Run:\n{code}\nDone.") == ["Run:", code, "Done."]


@given(st.text("aB .!?。「」`~-#1\n", max_size=60))
def test_pieces_are_verbatim_and_lose_nothing(text):
    pieces = sentences(text)
    assert all(piece and piece in text for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())
