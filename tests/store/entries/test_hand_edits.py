"""Files as people save them give the same memories, and the next write keeps all of them."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from exomemory import ExomemoryError
from tests.store.probes import EPISODES, KINDS, KNOWLEDGE, PREFERENCES, append, assert_sound, edit, memories, texts
from tests.support import markdown

FROZEN = Path(__file__).parents[1] / "frozen"


def spelt(pattern, form):
    return lambda text: re.sub(pattern, form, text, flags=re.M).encode()


def dated(form):
    return spelt(r"^## (\d{4})-0?(\d+)-0?(\d+)", f"## {form}")


WAYS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "Shift-JIS": lambda text: text.replace("—", "-").encode("cp932"),
    "no final newline": lambda text: text.rstrip().encode(),
    "slashes": dated(r"\1/\2/\3"),
    "Japanese dates": dated(r"\1年\2月\3日"),
    "blank lines": spelt(r"^(## .*|<!-- refs.*)\n", r"\n\1\n\n"),
    "capitals": spelt(r"(?<=[-|] )(refs|last_ref|importance|id)(?=:)", lambda key: key[0].upper()),
    "spaces after comments": spelt(r"-->$", "-->  "),
}


@pytest.mark.parametrize("sample", ["original", "format-1"])
@pytest.mark.parametrize("way", WAYS)
def test_file_gives_the_same_memories_however_it_was_saved(store, home, sample, way):
    shutil.copytree(FROZEN / sample, home)
    expected = {memory.id: memory for memory in memories(home)}
    for path in home.rglob("*.md"):
        path.write_bytes(WAYS[way](path.read_text(encoding="utf-8")))
    saved = markdown(home)
    assert {memory.id: memory for memory in store.list(archived=True, all_projects=True)} == expected
    assert store.warnings == [] and markdown(home) == saved
    added = [store.remember(f"{kind} 🙂 한글", kind=kind).memory for kind in KINDS]
    assert {memory.id: memory for memory in memories(home)} == expected | {memory.id: memory for memory in added}
    for _ in added:
        store.undo()
    assert markdown(home) == saved


@pytest.mark.parametrize("bullet", ["* ", "+ ", "1. ", "・", "• ", "-\xa0"])
def test_any_bullet_is_a_preference(store, home, bullet):
    store.init()
    append(home / PREFERENCES, f"\n## Style\n{bullet}Short answers\n  with examples\n{bullet}敬語は不要\n")
    assert texts(home) == ["Short answers\nwith examples", "敬語は不要"]


def test_lines_that_a_commit_does_not_concern_keep_their_bytes(store, home):
    store.init()
    odd = b"\r\n##   Odd   spacing\t\r\ntrailing  \nbytes \xff\xfe that are no text \xe2\x80\x94 at all\r\n\r\n\r\n"
    (home / KNOWLEDGE).write_bytes((home / KNOWLEDGE).read_bytes() + odd)
    before = (home / KNOWLEDGE).read_bytes()
    store.pin(store.remember("A new rule", kind="knowledge").memory.id)
    assert (home / KNOWLEDGE).read_bytes().startswith(before)


def test_damaged_metadata_is_reported_and_nothing_of_it_is_lost(store, home):
    damaged, remarked, _ = (store.remember(f"Rule {n}", kind="knowledge", importance=6).memory for n in range(3))
    edit(home / KNOWLEDGE, "importance: 6", "importance: high | mine: 1")
    edit(home / KNOWLEDGE, "\nRule 1\n", "\nRule 1\nA remark\n")
    append(home / KNOWLEDGE, "A remark after the closing comment\n")
    expected = ["Rule 0", "Rule 1\nA remark", "Rule 2\nA remark after the closing comment"]
    assert [memory.text for memory in store.list()] == expected
    assert f"{KNOWLEDGE}:6: metadata importance is 'high'" in store.warnings[0].message
    store.pin(remarked.id)
    store.forget(damaged.id)
    assert texts(home) == expected
    assert "importance: high | mine: 1" in (home / "archive/2026-12.md").read_text()


@pytest.mark.parametrize("day, cause", [("01/02/2026", "day-first or month-first"), ("2026-02-30", "not a real date")])
def test_unclear_date_is_reported_and_not_guessed(store, home, day, cause):
    store.init()
    append(home / EPISODES, f"\n## {day}: Outage\nIt was DNS\n")
    assert [(memory.date, memory.text) for memory in store.list()] == [(None, "It was DNS")]
    assert f"{EPISODES}:5: " in store.warnings[0].message and cause in store.warnings[0].message


@pytest.mark.parametrize("opener", ["```", "<!-- to do"])
def test_open_fence_or_comment_swallows_no_later_entry(store, home, opener):
    store.init()
    append(home / KNOWLEDGE, f"\n## By hand\n{opener}\n")
    saved = store.remember("Arrows --> and\n```\nfences\n```", kind="knowledge").memory
    shutil.rmtree(home / ".cache")
    assert store.show(saved.id) == saved


def test_text_under_no_heading_stays_untitled_once_it_has_an_id(store, home):
    store.init()
    (home / KNOWLEDGE).write_text("# Frameworks\n\nMeasure first\n")
    pinned = store.pin(store.list()[0].id)
    assert store.list() == [pinned]


@pytest.mark.parametrize("kind, file", [("knowledge", KNOWLEDGE), ("preference", PREFERENCES)])
@pytest.mark.parametrize("comment", [r"<!-- refs.*-->", r"<!-- end.*-->"])
def test_either_comment_may_be_deleted(store, home, kind, file, comment):
    expected = [store.remember(f"Rule {n}\nin two lines, {n}", kind=kind).memory.text for n in range(3)]
    found = list(re.finditer(f" ?{comment}", text := (home / file).read_text()))[1]
    (home / file).write_text(text[: found.start()] + text[found.end() :])
    assert texts(home) == expected
    for memory in store.list():
        store.pin(memory.id)
    assert texts(home) == expected


@pytest.mark.parametrize("kind, file", [("knowledge", KNOWLEDGE), ("preference", PREFERENCES)])
def test_deleted_metadata_is_reported_and_the_id_stays(store, home, kind, file):
    saved = [store.remember(f"Rule {n}\nin two lines, {n}", kind=kind).memory.id for n in range(3)]
    text = re.sub(rf" ?<!-- refs.*id: {saved[1]}.*-->", "", (home / file).read_text())
    (home / file).write_text(text)
    assert {memory.id for memory in store.list()} == set(saved)
    line = text.count("\n", 0, text.index("Rule 1")) + 1
    assert f"{file}:{line}: this entry's metadata comment is gone" in store.warnings[0].message
    store.pin(saved[1])
    assert_sound(home)
    assert store.show(saved[1]).pinned and store.warnings == []


def test_title_made_from_the_text_follows_each_edit_of_the_text(store, home):
    key = store.remember("Port is 4000", kind="knowledge").memory.id
    for old, new, change in (("4000", "5000", store.pin), ("5000", "6000", store.unpin)):
        edit(home / KNOWLEDGE, f"\nPort is {old}", f"\nPort is {new}")
        assert store.show(key).title == store.show(key).content == f"Port is {new}"
        store.maintain()
        assert old not in (home / "MEMORY.md").read_text()
        change(key)
        assert f"is {old}" not in (home / KNOWLEDGE).read_text()
    assert_sound(home)


@pytest.mark.parametrize("edited_before", [False, True])
def test_heading_edited_by_hand_is_the_users_title(store, home, edited_before):
    key = store.remember("Port is 3000" if edited_before else "Port is 4000", kind="knowledge").memory.id
    store.edit(key, "Port is 4000")
    assert "title" not in store.show(key).fixed
    edit(home / KNOWLEDGE, ": Port is 4000\n", ": Staging only\n")
    for step in (store.show, store.pin, store.forget, store.restore):
        step(key)
        assert store.show(key).content == "Staging only\nPort is 4000"


def test_entry_split_by_a_new_heading_stays_split(store, home):
    store.remember("Backups\nThey run nightly\nRestores are rehearsed", kind="knowledge")
    edit(home / KNOWLEDGE, "\nRestores", "\n\n## Restoring\nRestores")
    assert len(store.list()) == 2 and store.warnings == []
    for memory in store.list():
        store.pin(memory.id)
    assert texts(home) == ["Backups\nThey run nightly", "Restores are rehearsed"]


def test_remark_behind_the_metadata_stays_text(store, home):
    store.init()
    append(home / KNOWLEDGE, "\n## Rule\n<!-- refs: 1 --><!-- id: mine -->\nMeasure first\n")
    store.pin(store.list()[0].id)
    assert texts(home) == ["<!-- id: mine -->\nMeasure first"]


def test_bullet_begun_from_a_copy_takes_no_lines_from_the_original(store, home):
    store.remember("Use tabs\nin Makefiles", kind="preference")
    line = next(line for line in (home / PREFERENCES).read_text().split("\n") if line.startswith("- Use tabs"))
    edit(home / PREFERENCES, line, f"{line.replace('tabs', 'ruff')}\n{line}")
    assert texts(home) == ["Use ruff", "Use tabs\nin Makefiles"]


def test_stray_nul_does_not_change_the_encoding(store, home):
    store.init()
    (home / KNOWLEDGE).write_text("# A\nx\n\0\x0c\n\ufeff\ny\n", encoding="utf-8")
    assert texts(home) == ["x\n\0\x0c\n\ufeff\ny"]


def test_edit_is_seen_even_if_size_and_time_are_as_before(store, home):
    store.remember("Heading\nPort 4000", kind="knowledge")
    before = (home / KNOWLEDGE).stat()
    edit(home / KNOWLEDGE, "4000", "5000")
    os.utime(home / KNOWLEDGE, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert store.list()[0].text == "Heading\nPort 5000"


def test_copied_entry_is_one_memory_until_it_is_changed(store, home):
    saved = store.remember("Heading\nPort 4000", kind="knowledge").memory
    entry = "\n## " + (home / KNOWLEDGE).read_text().partition("\n## ")[2]
    append(home / KNOWLEDGE, entry + entry.replace("4000", "5000"))
    first, second = store.list()
    assert (first, second.text) == (saved, "Heading\nPort 5000")
    store.forget(first.id)
    assert store.list() == [second]


def test_entries_typed_alike_keep_their_ids_when_one_leaves(store, home):
    store.init()
    append(home / KNOWLEDGE, "\n## Notes\nOne\n\n## Notes\nTwo\n")
    first, second = store.list()
    store.forget(first.id)
    assert store.list() == [second]


def test_preference_typed_again_after_it_was_forgotten_is_back(store, home):
    store.init()
    append(home / PREFERENCES, "- Short answers\n")
    store.forget(store.list()[0].id)
    append(home / PREFERENCES, "- Short answers\n")
    assert texts(home, archived=False) == ["Short answers"]


def test_entry_moved_by_hand_changes_its_kind(store, home):
    saved = store.remember("The pool holds 20", kind="episode").memory
    header, _, entry = (home / EPISODES).read_text().partition("\n## ")
    (home / EPISODES).write_text(header)
    append(home / KNOWLEDGE, f"\n## {entry}")
    assert store.list() == [replace(saved, kind="knowledge")]


def test_other_markdown_files_count_and_other_things_do_not(store, home):
    store.init()
    (home / "semantic/notes (copy #2).md").write_text("## Kept apart\nIn a file of its own\n")
    (home / "semantic/folder.md").mkdir()
    assert texts(home) == ["In a file of its own"]
    assert len(store.maintain().changes) == 1
    assert store.maintain().changes == []
    assert_sound(home)


def test_store_is_private_and_a_file_keeps_the_mode_it_was_given(store, home):
    store.remember("First", kind="knowledge")
    assert {path.stat().st_mode & 0o077 for path in (home, *home.rglob("*"))} == {0}
    (home / KNOWLEDGE).chmod(0o640)
    store.remember("Second", kind="knowledge")
    assert (home / KNOWLEDGE).stat().st_mode & 0o777 == 0o640


def test_newer_format_is_refused(store, home):
    store.init()
    (home / ".format").write_text("2\n")
    for operation in (store.list, lambda: store.remember("A note")):
        with pytest.raises(ExomemoryError, match="upgrade exomemory"):
            operation()
