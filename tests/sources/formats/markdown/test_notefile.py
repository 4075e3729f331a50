import pytest
import yaml

from exomemory.errors import InputError
from exomemory.limits import FRONTMATTER_CHARS
from exomemory.memory import Kind
from tests.sources.formats.outcomes import rendered


def note_file(front_matter, body="The body."):
    return f"---\n{front_matter}\n---\n\n{body}\n"


@pytest.mark.parametrize(
    "words",
    [
        "Fix: retry (phase: 2)",
        "*draft*",
        "no",
        "[a](b)",
        "[wip]",
        "../up",
        "see PR #142",
        "#1 rule",
        "1.10",
        '"a" or "b"',
        "&c d",
        "!x y",
        "> 5 MB fails",
        '"a" # b',
        "'open",
    ],
)
def test_prose_that_yaml_would_refuse_or_cut_is_read_whole(load, words):
    (note,) = load(note_file(f"description: {words}\nmetadata:\n  type: feedback"), "a.md").notes
    assert (note.summary, note.kind, note.text) == (words, Kind.PREFERENCE, "The body.")


@pytest.mark.parametrize(
    "front_matter",
    [
        'description: "one: two"',
        "description: >-\n  one:\n  two",
        "description: one:\n  two",
        "Description : one: two",
        "description：one: two",
        "description: one:\ndescription: two",
        "x: &words 'one: two'\ndescription: *words",
        "x: [open\ndescription: 'one: two'",
    ],
)
def test_a_description_is_the_same_however_it_is_written(load, front_matter):
    assert load(note_file(front_matter), "a.md").notes[0].summary == "one: two"


@pytest.mark.parametrize("tags", ["[a, b]", "a, b", "\n  - a\n  - b", "\n- a\n- b", "#a #b"])
def test_tags_are_read_in_every_usual_style(load, tags):
    assert load(note_file(f"tags: {tags}"), "a.md").notes[0].tags == ("a", "b")


def test_another_tools_fields_are_not_mistaken_for_ours(load):
    source = load(note_file("id: abc\nstatus: expired\nimportance: high\ntype: project"), "a.md")
    (note,) = source.notes
    assert (note.id, note.status, note.importance, note.kind, source.problems) == (None, "active", None, None, [])


@pytest.mark.parametrize(
    ("front_matter", "content"),
    [("name: db-port\ndescription: The port", False), ("title: Staging", True), ("description: Port 4000", True)],
)
def test_a_title_is_content_only_if_it_says_something_of_its_own(load, front_matter, content):
    assert ("title" in load(note_file(front_matter), "a.md").notes[0].fixed) is content


def test_a_sentence_under_an_unknown_key_is_not_dropped(load):
    (note,) = load(note_file("originSessionId: 4f1c\nwarning: never run it twice"), "a.md").notes
    assert (note.title, note.fixed) == ("a (warning: never run it twice)", ("title",))


def test_a_note_that_is_all_frontmatter_is_not_lost(load):
    assert load(note_file("description: Use tabs", ""), "a.md").notes[0].text == "Use tabs"


def test_a_rewritten_note_gets_a_true_description_and_keeps_the_old_one_and_unknown_keys(load):
    source = load(note_file("# a comment\ndescription: Node: old\nx:   {y: 1}"), "a.md")
    _, front_matter, body = rendered(source, {0: "CI runs on Node 22"})["a.md"].split("---\n")
    assert yaml.safe_load(front_matter) == {
        "description": "CI runs on Node 22",
        "x": {"y": 1},
        "previous_descriptions": ["Node: old"],
    }
    assert front_matter.startswith("# a comment\n")
    assert "x:   {y: 1}\n" in front_matter
    assert body == "\nCI runs on Node 22\n"


BOMB = "a0: &a0 [x]\n" + "\n".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))


@pytest.mark.parametrize(
    ("front_matter", "cause"),
    [(BOMB, "aliases"), ("x: " + "[" * 5000, "deep"), ("x: " + "a" * FRONTMATTER_CHARS, "limit")],
    ids=range(3),
)
def test_frontmatter_beyond_a_limit_is_refused_and_its_file_left_alone(load, front_matter, cause):
    source = load({"bad.md": note_file(front_matter), "good.md": note_file("title: Good")})
    assert [cause in problem.message for problem in source.problems] == [True]
    assert rendered(source, {0: None}) == {"bad.md": note_file(front_matter), "good.md": None}
    with pytest.raises(InputError, match=cause):
        load(note_file(front_matter), "bad.md")
