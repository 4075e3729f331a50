import pytest

from exomemory.markdown.passages import labels_above
from exomemory.recall import rendering
from tests.support import memory

RULE = "Wipe the kiln log"


@pytest.mark.parametrize(
    ("before", "labels"),
    [
        ("# Kiln\n## Fine\n- a\n## Never\n### Logs\n- b\n- ", ["Kiln", "Never", "Logs"]),
        ("【厳禁】\n・a\n・", ["【厳禁】"]),
        ("【厳禁】\n・a\n【任意】\n", ["【任意】"]),
        ("Fine:\n- a\n\nDo none of these.\n\n1. b\n2. ", ["Do none of these."]),
        ("Whatever happens, never\ndo these:\n- a\n- ", ["Whatever happens, never do these:"]),
        ("Never:\n- open the door,\neven briefly\n- ", ["Never:"]),
        ("- Fine:\n  - a\n- **Never**\n  - b\n  - ", ["Never"]),
        ("Never:\n- a\n```sh\n# comment\n```\n- ", ["Never:"]),
        ("Never:\n\n", ["Never:"]),
        ("Never:\n- a\n\n", []),
        ("The kiln is old.\n\n", []),
        ("", []),
    ],
)
def test_a_passage_stands_under_the_labels_that_a_reader_would_give_it(before, labels):
    assert labels_above(f"{before}{RULE}\n- z", f"{RULE}\n- z") == labels


@pytest.mark.parametrize("room", range(60, 400, 17))
def test_a_passage_is_never_shown_without_its_labels(room):
    note = memory("About the kiln.\n\n## Never\n" + "- Open the door while it is hot\n" * 20 + f"- {RULE}")
    text = rendering.excerpt(note, f"- {RULE}", room).text
    assert "(Never) - Wipe" in text or ("Wipe" not in text and room < 150)
