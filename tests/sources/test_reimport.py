"""Importing a file again notices what changed in it, and only that."""

import shutil
from pathlib import Path

import pytest

from tests.support import markdown

BY_0_3 = Path(__file__).parent / "imported_by_0_3"  # model-written files, and the store that release 0.3.0 made of them
IMPORTS = ("rules.md", "adr/0002-clay.md", "memory")


@pytest.fixture
def edit(m, tmp_path):
    """Writes or deletes a file of a folder, and imports the folder."""
    (folder := tmp_path / "notes").mkdir()
    (folder / "MEMORY.md").touch()

    def edit(text, name="MEMORY.md", **options):
        (folder / name).unlink() if text is None else (folder / name).write_text(text, encoding="utf-8")
        return m.import_from(folder, **options)

    return edit


def topic(text, description="Which cone"):
    return f"---\nname: cone\ndescription: {description}\ntype: project\n---\n{text}\n"


def shown(m):
    return sorted((memory.context, memory.text) for memory in m.list())


def proposed(changes):
    return sorted(memory.text for change in changes for memory in change.before)


def test_lines_that_left_are_proposed_for_retirement_and_return_with_their_lines(m, edit):
    first = "## Kiln\n- Fire to cone 6\n- Vent it\n- 夜は焚かない\n"
    edit(first)
    before = m.list()
    done = edit("## Kiln\n- Fire to cone 10\n- Vent it\n<!-- - 夜は焚かない -->\n")
    assert (done.added, done.duplicates, len(m.list())) == (1, 1, 4)
    assert proposed(done.proposals) == proposed(m.review().proposals) == ["Fire to cone 6", "夜は焚かない"]
    m.review(accept=[change.id for change in done.proposals])
    assert shown(m) == [("Kiln", "Fire to cone 10"), ("Kiln", "Vent it")]
    m.review(accept=[change.id for change in edit(first).proposals])
    assert {(x.id, x.text) for x in m.list()} == {(x.id, x.text) for x in before}


def test_a_proposal_goes_when_its_line_returns_and_stays_away_once_rejected(m, edit):
    edit("- A fact\n- Another\n")
    assert edit("- A fact\n").proposals
    edit("- A fact\n- Another\n")
    assert m.review().proposals == []
    m.review(reject=[edit("- A fact\n").proposals[0].id])
    assert edit("- A fact\n").proposals == ()


def test_a_changed_topic_file_replaces_its_memory_and_going_back_makes_no_copy(m, home, edit):
    edit(topic("Cone 6."), "cone.md")
    old = m.pin(m.list()[0].id)
    before = markdown(home)
    assert (edit(topic("Cone 10."), "cone.md", dry_run=True).replaced, markdown(home)) == (1, before)
    done = edit(topic("Cone 10."), "cone.md")
    (new,) = m.list()
    assert (done.added, done.replaced, done.proposals, new.text, new.pinned) == (0, 1, (), "Cone 10.", True)
    assert m.show(old.id).replaced_by == new.id
    for text, key in (("Cone 6.", old.id), ("Cone 10.", new.id), ("Cone 6.", old.id)):
        edit(topic(text), "cone.md")
        assert ([x.id for x in m.list()], len(m.list(archived=True))) == ([key], 2)


def test_a_new_description_is_a_new_summary(m, edit):
    edit(topic("Cone 6."), "cone.md")
    assert edit(topic("Cone 6.", "How hot"), "cone.md").updated == 1
    assert [x.summary for x in m.list(archived=True)] == ["How hot"]


def test_a_deleted_file_is_proposed_and_an_unreadable_one_is_not(edit):
    edit("- A fact")
    edit(topic("Cone 6."), "cone.md")
    assert edit("\0" * 64, "cone.md").proposals == ()
    assert proposed(edit(None, "cone.md").proposals) == ["Cone 6."]


def test_a_line_moved_under_another_heading_loses_the_old_one(m, edit):
    edit("## Allowed\n- Open the door\n")
    assert edit("## Forbidden\n- Open the door\n").replaced == 1
    assert shown(m) == [("Forbidden", "Open the door")]
    edit("## Forbidden\n- Open the door\n## Cold\n- Open the door\n")
    assert [change.before[0].context for change in edit("## Cold\n- Open the door\n").proposals] == ["Forbidden"]


def test_what_the_user_edited_forgot_or_had_merged_stays_so(m, home, edit):
    text = "- Edit me\n- Forget me\n- Tags are signed.\n- Tags are signed. The key is in the safe.\n"
    edit(text)
    edited, forgotten, *_ = m.list()
    m.edit(edited.id, "Something else")
    m.forget(forgotten.id)
    assert m.maintain().changes
    before, done = markdown(home), edit(text)
    assert (done.added, done.proposals, markdown(home)) == (0, (), before)


def test_notes_that_differ_only_in_a_secret_are_each_kept_once(m, edit, tmp_path):
    lines = [f"DB_PASSWORD=k7Qx{n}vv2Lp" for n in range(2)]
    (records := tmp_path / "a.jsonl").write_text("".join(f'{{"text": "{line}"}}\n' for line in lines))
    assert [m.import_from(records).added for _ in range(2)] == [2, 0]
    assert [edit("".join(f"- {line}\n" for line in lines)).added for _ in range(2)] == [2, 0]
    assert {x.text for x in m.list()} == {"DB_PASSWORD=[masked:password]"}


def test_two_files_of_one_name_keep_their_own_memories(m, tmp_path):
    for folder, heading in (("a", "Allowed"), ("b", "Forbidden")):
        (tmp_path / folder).mkdir()
        (path := tmp_path / folder / "CLAUDE.md").write_text(f"## {heading}\n- One\n- Two\n- Three\n")
        assert m.import_from(path).added == 3


@pytest.mark.parametrize("moved", [False, True])
def test_a_store_that_0_3_imported_gains_context_and_no_copies_or_proposals(m, home, tmp_path, moved):
    files = shutil.copytree(BY_0_3 / "files", tmp_path / "studio").resolve()
    shutil.copytree(BY_0_3 / "store", home)
    for path in () if moved else home.rglob("*.md"):
        path.write_bytes(path.read_bytes().replace(b"source: /studio", f"source: {files}".encode()))
    done = [m.import_from(files / name) for name in IMPORTS]
    assert [(each.added, each.proposals) for each in done] == [(0, ())] * 3
    assert [notice.code for notice in m.warnings if notice.code == "not_a_note"] == ["not_a_note"]
    contexts = {text.partition("\n")[0]: context for context, text in shown(m)}
    assert contexts["焼成中に扉を開ける"] == "Studio > Kiln > 【厳禁】"
    assert contexts["Test the burners <!-- weekly? -->"] == "Studio > Kiln > When the kiln is empty you may do these."
    assert contexts["secret: process.env.TILL_SECRET!"] == "Studio > Shop > counter"
    assert contexts["Delivers on Mondays."] == "Clayworks (shelf: 4)"
    assert contexts["# 2. Buy porcelain"].startswith("[status: Superseded by 5]")
    assert "We will throw only porcelain." not in contexts
    assert [(x.text, str(x.date)) for x in m.list(kind="episode")] == [("Replaced the thermocouple.", "2026-11-03")]
    before = markdown(home)
    assert [m.import_from(files / name).run for name in IMPORTS] == [None] * 3
    assert markdown(home) == before


def test_a_line_that_moves_to_another_file_takes_its_memory_along(m, edit):
    edit("- A fact\n- Another\n")
    (Path(m.list()[0].source).parent / "progress.md").write_text("- Another\n")
    assert edit("- A fact\n").proposals == ()
    assert [Path(memory.source).name for memory in m.list(archived=True)] == ["MEMORY.md", "progress.md"]


@pytest.mark.parametrize("command", ["import_from", "follow"])
def test_what_release_0_4_cut_at_a_comment_mark_is_made_whole(m, tmp_path, command):
    whole = ["Write %%i and never delete prod, as %%j shows.", "It opens with <!-- here", "Vent it", "Then --> ends it"]
    (rules := tmp_path / "rules.md").write_text("- Write j shows.\n- It opens with\n- ends it\n")
    m.import_from(rules)
    cut = m.list()
    rules.write_text("".join(f"- {line}\n" for line in whole))
    getattr(m, command)(rules)
    assert ([memory.text for memory in m.list()], m.review().proposals) == (whole, [])
    assert [m.show(m.show(old.id).replaced_by).text for old in cut] == [whole[0], whole[1], whole[3]]
