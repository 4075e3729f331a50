from exomemory import Exomemory, Trigger


def only(project):
    with Exomemory(cwd=project) as memory:
        [found] = memory.list()
    return found


def test_claude_gives_changes_and_removes_triggers(call, project):
    given = [{"command": "git push --force*", "unless": ["--force-with-lease"]}]
    said = call("remember", text="Never run `git stash`.", kind="preference", importance=7, triggers=given)
    assert "command git push --force*; unless --force-with-lease" in said
    key = only(project).id
    call("update", id=key, triggers='[{"path": "*.sql", "command": null}]')
    assert only(project).all_triggers == (Trigger(path="*.sql"),)
    assert "triggers: none" in call("update", id=key, triggers=[])
    assert only(project).all_triggers == ()


def test_wide_trigger_is_refused_with_its_reason(call, project):
    assert "matches nearly every file" in call("remember", text="Be careful.", triggers=[{"path": "**"}], fails=True)


def test_claude_mutes_a_followed_note(call, project, tmp_path):
    (notes := tmp_path / "notes.md").write_text("- The dev port is 4000.\n")
    with Exomemory(cwd=project) as memory:
        memory.follow(notes)
    assert "muted" in call("update", id=only(project).id, mute=True)
    assert only(project).muted and "4000" in call("recall", query="dev port")
    call("update", id=only(project).id, mute=False)
    assert not only(project).muted
