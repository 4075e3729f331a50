"""Whatever a note's context is made of, consolidating and importing keep it apart from notes with another."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exomemory import Exomemory
from tests.support import shared_data, write_jsonl

WORDS = st.lists(
    st.sampled_from(["Run", "Run the", "main", "web", "2", "20", "禁止", "本番"]), min_size=2, max_size=2, unique=True
)
# Each makes a file's name and text of a word and a note.
PLACES = [
    *(
        ("CLAUDE.md", f"{label}\n- {{note}}\n\n")
        for label in ("## {word}", "【{word}】", "{word}", "{word}:", "On {word}, do these.")
    ),
    ("CLAUDE.md", '<rules for="{word}">\n- {note}\n</rules>\n'),
    ("{word}.md", "- {note}\n"),
    ("{word}/a.md", "# Same\n- {note}\n"),
    ("{word}.md", "---\ntitle: Same\n---\n{note}\n"),
    *(
        ("{word}.md", f"---\nname: same\ntype: user\n{key}: {{word}}\n---\n{{note}}\n")
        for key in ("paths", "status", "room", "description")
    ),
]
NOTE = "Run the linter before each push."


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(PLACES), WORDS, st.sampled_from([NOTE, f"{NOTE} It is quick.", NOTE.replace("each", "any")]))
def test_the_rules_never_merge_notes_whose_contexts_differ(m, tmp_path_factory, place, words, second):
    folder = tmp_path_factory.mktemp("notes")
    for word, note in zip(words, (NOTE, second), strict=True):
        (path := folder / place[0].format(word=word)).parent.mkdir(exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(place[1].format(word=word, note=note))
    report = m.consolidate(folder)
    assert (report.changes, report.proposals, m.import_from(folder, dry_run=True).added) == ([], [], 2)


def test_texts_that_differ_only_in_indentation_are_not_repeats(m, tmp_path):
    texts = ["Ship with:\nbuild:\n  cache: true\n  lint: true", "Ship with:\nbuild:\n  cache: true\nlint: true"]
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    report = m.consolidate(path)
    assert (report.changes, report.proposals, m.import_from(path).added) == ([], [], 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize(
    "text",
    [
        "## 接続するときに使う設定\r\n* DB_PASSWORD={0}  \r\n* DB_PASSWORD={1}\r\n",
        "---\ndescription: 接続するときに使う設定\n---\n\n\nDB_PASSWORD={0}\n<!-- was DB_PASSWORD={1} -->\n\n",
    ],
)
def test_masking_changes_nothing_but_the_value(m, tmp_path, text, encoding):
    (path := tmp_path / "db.md").write_bytes(data := text.format("k7Qx1vv2Lp", "k7Qx2vv2Lp").encode(encoding))
    report = m.consolidate(path, apply=True)
    m.consolidate(path, out=tmp_path / "out.md")
    assert (report.changes, report.proposals, path.read_bytes()) == ([], [], data)
    assert (tmp_path / "out.md").read_bytes() == text.format(*["[masked:password]"] * 2).encode(encoding)


def test_no_id_depends_on_a_secret_and_no_property_carries_one_in(tmp_path):
    saved = []
    for value in ("k7Qx1vv2Lp", "k7Qx2vv2Lp"):
        (path := tmp_path / "db.md").write_text(f"---\npassword: {value}\n---\nDB_PASSWORD={value}\n")
        with Exomemory(tmp_path / f"store-{len(saved)}") as m:
            m.import_from(path)
            saved.append(json.dumps([memory.to_json() for memory in m.list()]))
    assert saved[0] == saved[1]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("02*/*", 3),
        ("03*/*", 3),
        ("04*/*", 1),
        ("05*/*", 4),
        ("07*/*", 4),
        ("10*/*", 1),
        ("14*/*", 1),
        ("15*/*", 4),
        ("16*/*", 4),
    ],
)
def test_the_evaluation_files_give_their_notes_and_have_nothing_to_merge(m, name, count):
    (path,) = shared_data("files").glob(name)
    assert (m.consolidate(path).changes, m.import_from(path).added) == ([], count)
