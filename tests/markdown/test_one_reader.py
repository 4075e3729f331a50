"""A bullet means the same typed into the store, imported or quoted, and only a commented-out block loses its words."""

import random
import re

import pytest

from exomemory.markdown.comments import without_comments
from exomemory.markdown.passages import labels_above
from exomemory.sources.formats.detect import read
from exomemory.store import layout
from exomemory.store.entries.entries import StoreFile
from tests.store.probes import PREFERENCES, append, assert_sound, memories

# `w` stands for a word that must be kept, and `x` for one that is commented out.
BULLETS = ["- w", "- w", "* w", "・w", "◦ w", "- w\n  - w", "- Keep <!-- w --> w", "- Write %%w and w, as %%w shows"]
BULLETS += ["- Open w with <!--", "- Close w with -->", "- <!-- w --> marks w", "- `%% w %%`"]
LABELS = ["## w", "### w", "w\n=====", "w:", "**w**", "【w】", "■ w", "Avoid w in these.", "- w:", "It is w.", "w：\n"]
COMMENTS = ["<!-- x -->", "%% x %%", "%%\n- x\n\n- x\n%%", "<!--\n- x\n-->", "[//]: # (x)", "- <!-- x -->"]
OTHERS = ["", "", "\n---", "```\n<!-- w -->\n```", "<tag>\n- w\n</tag>"]


def page(seed):
    chance, numbers = random.Random(seed), iter(range(1000))
    kinds = chance.choices([BULLETS, LABELS, COMMENTS, OTHERS], [6, 4, 1, 2], k=chance.randint(2, 9))
    text = "".join(f"{chance.choice(kind)}\n" for kind in kinds)
    return re.sub(r"\b[wx]\b", lambda word: f"{word[0].upper()}{next(numbers)}", text)


def words(*texts):
    return set(re.findall(r"[WX]\d+", " ".join(texts)))


def typed(text):
    file = StoreFile(PREFERENCES, f"{layout.header(PREFERENCES)}\n{text}")
    return [(block, file.read(block, "")[0]) for block in file.blocks()]


def imported(tmp_path, text):
    (tmp_path / "CLAUDE.md").write_text(f"# CLAUDE.md\n\n{text}", encoding="utf-8")
    return read(tmp_path / "CLAUDE.md").notes


def test_a_bullet_has_the_same_context_typed_imported_or_quoted(tmp_path):
    compared = 0
    for text in map(page, range(400)):
        notes = {note.text: note for note in imported(tmp_path, text)}
        shown = "\n".join(without_comments(text.split("\n")).lines)
        for block, memory in typed(text):
            if block.shape == "bullet" and memory.text in notes:
                compared += 1
                assert words(block.context) == words(notes[memory.text].title or ""), text
                if shown == text:
                    assert words(*labels_above(text, memory.text.partition("\n")[0])) == words(block.context), text
    assert compared > 700


def test_only_words_in_a_commented_out_block_are_lost(tmp_path):
    for text in map(page, range(400)):
        expected = {word for word in words(text) if word[0] == "W"}
        assert words(*(f"{note.title} {note.text}" for note in imported(tmp_path, text))) == expected, text
        # In the store, a heading or a lead-in with nothing under it waits for its bullets.
        waiting = words(*re.findall(r"(?m)^#.*|^[^-\n].*[:：]$|^[【■].*", text))
        assert expected - waiting <= words(*(memory.content for _, memory in typed(text))), text


@pytest.mark.parametrize(
    "text",
    [
        "- Never:\n- Force push\n- Amend",
        "Never\n=====\n- Force push\n- Amend",
        "Never:\n%% agreed in May %%\n- Force push\n- Amend",
        "- Never:\n%% agreed in May %%\n- Force push\n\n- Amend",
    ],
)
@pytest.mark.parametrize("order", [list, reversed])
def test_a_ban_typed_into_the_store_stays_a_ban(m, text, order):
    m.init()
    home = m.home
    append(home / PREFERENCES, f"\n{text}\n")
    for memory in order(m.list()):
        for step in (m.show, m.forget):
            step(memory.id)
            assert sorted(each.content for each in memories(home)) == ["Never\nAmend", "Never\nForce push"]
    assert_sound(home)


@pytest.mark.parametrize(
    "lines",
    [
        ["In batch files write %%i and never delete prod, as %%j shows."],
        ["A comment opens with <!-- here", "Never delete prod", "It closes with --> there"],
        ["<!-- opens a comment", "Never delete prod", "It closes with -->"],
        ["%%time starts a timer", "Never delete prod", "Print 100%%"],
        ["Keep the <!-- toc --> marker", "Keep the <!-- badges --> marker"],
        ["Keep the marker <!-- toc -->", "Keep the marker <!-- badges -->"],
    ],
)
def test_markers_inside_a_sentence_are_text(m, tmp_path, lines):
    (path := tmp_path / "CLAUDE.md").write_text(text := "".join(f"- {line}\n" for line in lines))
    m.consolidate(path, apply=True)
    assert path.read_text() == text
    m.import_from(path)
    assert sorted(memory.text for memory in m.list()) == sorted(lines)


def test_a_comment_in_indented_code_is_text():
    lines = ["Write it so:", "", "    <!-- toc -->", "", "- a", "", "    <!-- gone -->"]
    assert without_comments(lines).lines == [*lines[:-1], ""]


def test_typed_bullets_keep_the_ids_that_release_0_4_gave_them():
    text = "# Preferences\n\n- Never:\n- Force push\n\nBe brief.\n\nBanned\n------\n- Amend\n\n"
    text += "## Git\n【厳禁】\n◦ Rebase\n1. Tag\n"
    file = StoreFile(PREFERENCES, text)
    assert {file.read(entry.block, "")[0].content: entry.key for entry in file.entries()} == {
        "Never\nForce push": "dd954db8cf",
        "Be brief.": "a73d4e7351",
        "Banned\nAmend": "1567a75f2d",
        "Git: 【厳禁】\nRebase": "5afd413393",
        "Git: 【厳禁】\nTag": "61f1587666",
    }


@pytest.mark.parametrize("stray", [b"\xff", b"\xff\xfe"])
def test_stray_bytes_in_an_english_store_file_are_kept_and_reported_by_line(m, stray):
    m.init()
    (file := m.home / PREFERENCES).write_bytes(data := b"# Preferences\n\n- Use tabs\n- Be " + stray + b" brief\n")
    assert len(m.list()) == 2
    assert f"{PREFERENCES}:4: " in m.warnings[0].message
    m.remember("Sign commits", kind="preference")
    assert file.read_bytes().startswith(data)
