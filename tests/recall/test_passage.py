import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.recall.passage import PASSAGE_CHARS, best_passage
from exomemory.text.search.query import query_terms

FILLER = " ".join(f"Shelf {n} holds jars of jam." for n in range(40))


def passage(text, query):
    return best_passage(text, {term.text: term.weight for term in query_terms(query)})


def test_a_short_text_is_given_whole():
    assert passage("One.\n\nThe kiln is hot.", "kiln") == "One.\n\nThe kiln is hot."


@pytest.mark.parametrize(
    ("wanted", "query"),
    [
        ("The kiln cracks when it cools fast. Leave it shut overnight.", "why does the kiln crack"),
        ("窯は急に冷ますと割れる。一晩閉めておく。", "窯が割れる"),
        ("The camera needs a restart.", "カメラ"),
    ],
)
def test_the_passage_starts_at_the_best_sentence_and_ends_with_a_whole_one(wanted, query):
    found = passage(f"A kiln was bought. {FILLER}\n{wanted}\n{FILLER}", query)
    assert found.startswith(wanted)
    assert found.endswith("jam.")


def test_a_note_that_matched_by_its_summary_gives_its_opening():
    assert passage(FILLER, "pantry").startswith("Shelf 0 ")


def test_a_long_block_of_code_is_cut_at_its_lines():
    lines = [f"step_{n}()" for n in range(200)]
    lines[120] = "reticulate(splines)"
    found = passage("```\n" + "\n".join(lines) + "\n```", "reticulate")
    assert found.startswith("reticulate(splines)\n")
    assert set(found.split("\n")) <= set(lines)


@given(
    st.lists(
        st.sampled_from(["kiln", "x" * 300, " ", "\n", "\r", ". ", "```", "# ", "- ", "窯。", "、", ":"]), max_size=40
    )
)
def test_any_passage_is_a_short_piece_of_its_text(pieces):
    text = "".join(pieces)
    found = passage(text, "kiln")
    assert found in text
    assert len(found) <= PASSAGE_CHARS
