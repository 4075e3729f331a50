import json
import random

from tests.standin import confirms, indifferent, merges


def long_note(seed, middle):
    rng = random.Random(seed)
    lines = [
        " ".join("".join(rng.choices("bcdfgklmnprt", k=6)) for _ in range(8)).capitalize() + "." for _ in range(40)
    ]
    return "\n".join([*lines[:20], middle, *lines[20:]])


def test_long_notes_travel_as_the_passages_that_match_and_whole_only_to_be_merged(m, claude, load):
    port = "The staging database listens on port {}."
    notes = load(long_note(1, port.format(5433)), long_note(2, port.format(6432)))
    claude.script = [merges(""), merges("\n".join(note.text for note in notes)), confirms(False)]
    m.maintain()
    first, second = (claude.data(number)["groups"][0] for number in (0, 1))
    assert [each["text"] for each in first] == [f"…\n{port.format(number)}" for number in (5433, 6432)]
    assert [each["text"] for each in second] == [note.text for note in notes]


def test_a_new_label_reopens_no_merge_question(m, claude, load):
    first, _ = load("The east kiln holds 40 mugs", "The west kiln holds 25 bowls")
    m.maintain()
    m.remember(first.text, kind="decision", importance=8, pin=True)
    m.maintain()
    assert (m.show(first.id).kind, claude.calls) == ("decision", 1)


def test_a_new_note_is_compared_without_its_neighbours_other_neighbours(m, claude, load):
    load("The east kiln holds 40 mugs", "Mugs are glazed in celadon", "Celadon is glazed thickly")
    m.maintain()
    load("The east kiln holds 45 plates")
    m.maintain()
    assert "thickly" in json.dumps(claude.data(0))
    assert (claude.calls, "thickly" in json.dumps(claude.data(1))) == (2, False)


def test_a_malformed_entry_leaves_only_its_own_group_open(m, claude, load):
    load(
        "The east kiln holds 40 mugs",
        "The west kiln holds 25 mugs",
        "Invoices go out monthly",
        "Invoices go out by post",
    )
    claude.script = [
        lambda data: {"duplicates": [], "updates": [{"outdated": data["groups"][0][0]["id"]}]},
        indifferent,
    ]
    assert m.maintain().pending == 1
    m.maintain()
    assert claude.data(1)["groups"] == claude.data(0)["groups"][:1]
