import os
import re

import pytest

from exomemory import Exomemory
from exomemory.claude_code import auto_memory_folder
from tests.delivery.driving import save
from tests.server.pages import answered
from tests.standin import confirming, confirms, indifferent, merges
from tests.support import repository

PAIR = "- The upload limit is 25 MB per file\n- Each file upload has a limit of 25 MB\n"
MERGED = "The limit for each file upload is 25 MB"
PRIVATE = "- The safe opens with 7731\n" * 2


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def previewed(call, reply, **arguments):
    result = call("consolidate", **arguments)
    while verdicts := answered(result, reply):
        result = call("submit_verdicts", **verdicts)
    return result


@pytest.fixture
def rules(project):
    return write(project / "CLAUDE.md", PAIR)


@pytest.fixture
def private(tmp_path):
    return write(tmp_path / "private" / "safe.md", PRIVATE)


@pytest.mark.parametrize("path", ["CLAUDE.md", "@CLAUDE.md", '"CLAUDE.md"', "."])
def test_it_previews_then_applies_the_answers_given_and_one_undo_reverses_that(call, rules, path):
    assert MERGED in previewed(call, confirming(merges(MERGED)), path=path)
    assert rules.read_text() == PAIR
    assert "ticket" not in call("consolidate", path=path, apply=True)
    assert rules.read_text() == f"- {MERGED}\n"
    assert "(consolidate)" in call("undo")
    assert rules.read_text() == PAIR


def test_a_preview_shows_each_of_many_merges_as_not_yet_made(call, rules):
    write(rules, "".join(f"- Runner {n} has its own cache\n" * 2 for n in range(30)))
    assert previewed(call, indifferent, path=rules.name).count("  would be in CLAUDE.md: Runner") == 30


def test_with_no_path_it_takes_the_auto_memory(call, project):
    assert "give a path" in call("consolidate", fails=True)
    index = write(auto_memory_folder(project) / "MEMORY.md", "- Use tabs\n- Use tabs\n")
    call("consolidate", apply=True)
    assert index.read_text() == "- Use tabs\n"
    call("undo")
    assert index.read_text() == "- Use tabs\n- Use tabs\n"


def test_a_proposal_is_written_only_when_its_id_is_accepted(call, rules):
    result = previewed(
        call, lambda data: (confirms(False) if "checks" in data else merges(MERGED))(data), path=rules.name
    )
    accept = re.findall(r"^merge (\w+)", result, re.M)
    assert "together with apply" in call("consolidate", path=rules.name, accept=accept, fails=True)
    call("consolidate", path=rules.name, apply=True)
    assert rules.read_text() == PAIR
    call("consolidate", path=rules.name, apply=True, accept=accept)
    assert rules.read_text() == f"- {MERGED}\n"


def test_an_answer_is_not_applied_to_a_note_that_was_edited_since(call, rules):
    previewed(call, confirming(merges(MERGED)), path=rules.name)
    edited = write(rules, PAIR.replace("25 MB per", "30 MB per")).read_text()
    call("consolidate", path=rules.name, apply=True)
    assert rules.read_text() == edited


def test_a_reply_to_an_old_ticket_gets_one_line_and_changes_nothing(call, rules):
    old = answered(call("consolidate", path=rules.name), merges(MERGED))
    call("consolidate", path=rules.name)
    (line,) = call("submit_verdicts", fails=True, **old).splitlines()
    assert "unknown_ticket" in line
    call("consolidate", path=rules.name, apply=True)
    assert rules.read_text() == PAIR


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../private/safe.md", "is outside"),
        ("~", "is outside"),
        ("/", "is outside"),
        ("link.md", "leads outside"),
        ("door/safe.md", "leads outside"),
        ("door", "leads outside"),
        (".", "link.md leads outside"),
        ("nope.md", "No such file"),
        ("two\nlines", "not a path"),
        ("nul\0", "not a path"),
        ("odd/loop.md", "symbolic links"),
        ("odd/pipe.md", "neither a file nor a folder"),
    ],
)
def test_a_bad_path_gets_one_line_and_changes_nothing(call, project, private, path, cause):
    (project / "link.md").symlink_to(private)
    (project / "door").symlink_to(private.parent)
    (project / "odd").mkdir()
    (project / "odd" / "loop.md").symlink_to("loop.md")
    os.mkfifo(project / "odd" / "pipe.md")
    (line,) = call("consolidate", path=path, apply=True, fails=True).splitlines()
    assert cause in line
    assert private.read_text() == PRIVATE


def test_imports_and_links_that_are_not_followed_neither_leak_nor_stop_it(call, project, private):
    write(project / "CLAUDE.md", f"- Use tabs\n- Use tabs\n\n@{private}\n@../private/safe.md\n")
    (project / "door").symlink_to(private.parent)
    write(project / ".venv" / "pyvenv.cfg", "").with_name("safe.md").symlink_to(private)
    results = [call("consolidate", path=path, apply=apply) for apply in (False, True) for path in ("CLAUDE.md", ".")]
    assert "7731" not in "".join(results)
    assert (private.read_text(), (project / "CLAUDE.md").read_text().count("tabs")) == (PRIVATE, 1)


def test_a_store_inside_the_project_is_not_read_as_files(call, project, tmp_path, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_HOME", str(project / "memory"))
    save("The other project's port is 4000", repository(tmp_path / "other"))
    for path in (".", "memory", "memory/semantic", "memory/MEMORY.md"):
        assert "exomemory store" in call("consolidate", path=path, fails=True)


def test_outside_a_repository_it_reaches_its_own_folder_unless_that_holds_the_home_folder(call, private, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(private.parent))
    assert "merge 1" in call("consolidate", path="safe.md")
    assert "outside" in call("consolidate", path="..", fails=True)
    monkeypatch.setenv("HOME", str(private.parent))
    assert "outside" in call("consolidate", path="safe.md", fails=True)


def test_undo_does_not_reach_files_that_a_terminal_changed_elsewhere(call, project, private):
    with Exomemory(cwd=project) as memory:
        run = memory.consolidate(private, apply=True).run
    assert "other_project" in call("undo", run=run, fails=True)
    assert private.read_text() != PRIVATE


def test_a_link_that_a_merge_leaves_dead_is_reported_at_once(call, project):
    folder = auto_memory_folder(project)
    texts = {"note_a": "Always use tabs.", "note_b": "Always use tabs.", "note_c": "See [[note_a]] and [[note_b]]."}
    for name, text in texts.items():
        write(folder / f"{name}.md", f"---\nname: {name}\ndescription: Style\ntype: feedback\n---\n{text}\n")
    assert "dead_link" not in previewed(call, indifferent)
    assert "dead_link" in call("consolidate", apply=True)
