import re
from dataclasses import replace

import pytest

from exomemory import Exomemory
from exomemory.changes import Change, Op
from exomemory.errors import InputError
from exomemory.memory import JudgedBy, Origin
from exomemory.operations import curate
from exomemory.workspace import Workspace
from tests.delivery.driving import listed, save
from tests.support import markdown, repository

OLD, NEW = "CI runs on Node 20", "CI runs on Node 22"


def proposal(result):
    return re.search(r"^\w+ (\w{8}) \(judged by", result, re.M)[1]


def marked(memory, **fields):
    with Workspace().once() as work:
        return curate.commit(
            work, "edit", Change(Op.UPDATE, "", JudgedBy.USER, (memory,), (replace(memory, **fields),))
        )


def test_a_new_text_keeps_the_id_and_the_old_one_in_history_and_one_undo_reverses_all(call, home, project):
    old = save(OLD, project)
    before = markdown(home)
    result = call("update", id=old.id, text=NEW, kind="decision", importance=8, pin=True, expires="2099-01-31")
    assert all(part in result for part in (OLD, NEW, "decision", "pinned", "until 2099-01-31", "importance 8"))
    (new,) = listed(project, archived=True)
    assert (new.id, new.text, new.kind, new.importance, new.pinned) == (old.id, NEW, "decision", 8, True)
    assert {"kind", "importance"} <= set(new.fixed)
    with Exomemory() as memory:
        assert [c.before[0].text for run in memory.history() if run.command == "update" for c in run.changes] == [OLD]
    call("undo")
    assert markdown(home) == before


def test_a_change_deep_in_a_long_note_is_shown(call):
    opening = "".join(f"Runner {n} has its own cache. " for n in range(30))
    result = call("update", id=save(opening + OLD, pin=True).id, text=opening + NEW)
    assert f"removes: {OLD}\n  adds: {NEW}" in result


def test_the_scope_goes_both_ways(call, project):
    old = save(OLD, project)
    assert "all projects" in call("update", id=old.id, everywhere=True)
    assert listed(project)[0].project is None
    call("update", id=old.id, everywhere=False)
    assert listed(project)[0].project == old.project


@pytest.mark.parametrize(("given", "left"), [("never", "None"), ("", "None"), ("None", "None"), (None, "2099-01-31")])
def test_an_end_date_can_be_cleared_and_null_leaves_it(call, given, left):
    old = save(OLD, expires="2099-01-31")
    call("update", id=old.id, importance=3, expires=given)
    assert str(listed()[0].expires) == left


def test_an_end_date_in_the_past_is_pointed_out(call):
    assert "already_ended" in call("update", id=save(OLD).id, expires="2020-01-31")


@pytest.mark.parametrize("protection", [{"pin": True}, {"importance": 9}])
@pytest.mark.parametrize("change", [{"text": NEW}, {"importance": 2}, {"expires": "2099-01-31"}])
def test_a_pinned_or_vital_memory_changes_only_with_consent(call, protection, change):
    old = save(OLD, **protection)
    waiting = proposal(call("update", id=old.id, **change))
    assert listed() == [old]
    assert "No proposals are waiting" in call("review", accept=[waiting])
    assert change.items() <= listed()[0].to_json().items()


def test_unpinning_is_no_way_around_consent_and_a_second_proposal_says_what_it_drops(call):
    old = save(OLD, pin=True)
    assert "only a proposal" in call("update", id=old.id, pin=False)
    assert "proposal_replaced" in call("update", id=old.id, text=NEW)
    assert listed() == [old]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The user is allergic to peanuts", "Deploys leave from Osaka"),
        (f"{OLD}. Backups leave at midnight. Invoices close on the 25th. Staging resets weekly.", NEW),
    ],
)
def test_a_text_that_would_lose_other_facts_is_only_proposed(call, old, new):
    saved = save(old)
    assert "only a proposal" in call("update", id=saved.id, text=new)
    assert listed() == [saved]


def test_a_secret_in_the_new_text_is_masked(call, home):
    token = "ghp_" + "a1B2" * 9
    result = call("update", id=save("The deploy key is in the vault").id, text=f"The deploy key is {token}")
    assert "secret_masked" in result
    assert token not in result + str(markdown(home))


@pytest.mark.parametrize("way", ["update", "edit", "review"])
def test_no_edit_leaves_the_old_texts_summary_or_cues(call, way):
    old = marked(save(OLD, pin=way == "review"), summary="Node 20 is the runtime", cues=("is Node 20 still used?",))
    if way == "edit":
        with Workspace().once() as work:
            curate.edit(work, old, NEW)
    elif way == "update":
        call("update", id=old.id, text=NEW)
    else:
        with Exomemory() as memory:
            memory.review(edit={proposal(call("update", id=old.id, importance=2)): NEW})
    assert [(memory.id, memory.summary, memory.cues) for memory in listed()] == [(old.id, NEW, ())]


def test_a_merge_in_the_users_own_words_takes_no_summary_or_cues_from_its_sources(call):
    marked(save(OLD, pin=True), summary="Node 20 is the runtime", cues=("is Node 20 still used?",))
    waiting = proposal(call("remember", text=NEW, replaces=listed()[0].id))
    with Exomemory() as memory:
        memory.review(edit={waiting: "CI runs on Node 24"})
    assert [(memory.summary, memory.cues) for memory in listed()] == [("CI runs on Node 24", ())]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": " \n"}, "empty"),
        ({"importance": 0}, "1 to 10"),
        ({"expires": "soon"}, "YYYY-MM-DD"),
        ({"kind": "rumour"}, "'decision'"),
        ({"everywhere": False}, "not in a git repository"),
        ({"id": "nothing"}, "unknown_id"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(call, home, arguments, cause):
    old, before = save(OLD), markdown(home)
    (line,) = call("update", fails=True, **{"id": old.id} | arguments).splitlines()
    assert cause in line
    assert markdown(home) == before


def test_what_is_archived_or_another_projects_is_out_of_reach(call, project, tmp_path):
    other, gone = save(OLD, repository(tmp_path / "other")), save("The dev port is 4000", project)
    call("forget", id=gone.id)
    assert "unknown_id" in call("update", id=other.id, text=NEW, fails=True)
    assert "forgotten" in call("update", id=gone.id, importance=3, fails=True)


def test_an_update_that_changes_nothing_says_so_and_is_no_run(call):
    old = save(OLD)
    assert call("update", id=old.id, text=OLD, pin=False).startswith("Nothing changed")
    assert "(remember)" in call("undo")


@pytest.mark.parametrize("origin", [Origin.FOLLOWED, Origin.REPOSITORY])
def test_a_followed_memory_is_corrected_only_in_its_file(call, home, project, origin):
    old = marked(save(OLD, project), origin=origin, source="/notes/ci.md")
    before = markdown(home)
    for change in ({"text": NEW}, {"everywhere": True}, {"expires": "2099-01-31"}):
        assert "/notes/ci.md" in call("update", id=old.id, fails=True, **change)
    with Workspace(cwd=project).once() as work, Exomemory(cwd=project) as memory:
        for attempt in (
            lambda: curate.edit(work, old, NEW),
            lambda: curate.move(work, old.id, to_global=True),
            lambda: memory.remember(NEW, replaces=old.id),
        ):
            with pytest.raises(InputError, match=r"/notes/ci\.md"):
                attempt()
    assert markdown(home) == before
    assert "/notes/ci.md" in call("remember", text=NEW, replaces=old.id)
    assert call("update", id=old.id, importance=8).startswith("Updated")


def test_a_repositorys_note_is_never_pinned_but_the_users_own_copy_is(call, project):
    theirs = marked(save(OLD, project), origin=Origin.REPOSITORY, source=".claude/memory/ci.md")
    assert "never pinned" in call("update", id=theirs.id, pin=True, fails=True)
    with Exomemory(cwd=project) as memory, pytest.raises(InputError, match="never pinned"):
        memory.pin(theirs.id)
    call("remember", text=OLD, pin=True)
    assert [(memory.origin, memory.pinned) for memory in listed(project)] == [("repository", False), ("own", True)]


def test_claudes_account_stays_an_episode(call):
    account = marked(save(OLD, kind="episode"), origin=Origin.ACCOUNT)
    assert "stays an episode" in call("update", id=account.id, kind="decision", fails=True)
    call("remember", text=OLD, kind="decision")
    assert sorted((memory.origin, memory.kind) for memory in listed()) == [("account", "episode"), ("own", "decision")]
