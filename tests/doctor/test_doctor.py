"""`doctor` runs whatever is broken, names a cure for each finding, and mends only what is safe."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from exomemory import __version__, cli
from exomemory.delivery import faults
from exomemory.doctor.entries import _places
from exomemory.errors import ExomemoryError
from tests import standin
from tests.support import git, markdown, repository, run

TOKEN = "ghp_" + "a1B2c3" * 6
KNOWLEDGE = "semantic/frameworks.md"


@pytest.fixture
def doctor(capsys):
    """Runs it, in both forms. The JSON also has its findings by code, and the text."""

    def ask(*options):
        capsys.readouterr()
        assert cli.main(["doctor", "--json", *options]) == 0
        first = capsys.readouterr()
        assert cli.main(["doctor"]) == 0
        result = json.loads(first.out) | {"printed": "".join([*first, *capsys.readouterr()])}
        assert all(finding["cure"] for finding in result["findings"])
        return result | {finding["code"]: finding for finding in result["findings"]}

    return ask


@pytest.fixture
def saved(load):
    return load("Uploads stop at 25 MB", "請求書の締め日は毎月25日")


def append(path, text):
    """Returns the line that `text` starts on."""
    old = path.read_text(encoding="utf-8") if path.exists() else ""
    path.write_text(old + text, encoding="utf-8")
    return old.count("\n") + 1


def entry(key, text, more=""):
    return f"## {text}\n<!-- refs: 0 | id: {key}{more} -->\n{text}\n\n"


def codes(findings):
    return [finding["code"] for finding in findings]


def test_a_store_that_has_been_used_is_healthy_and_is_left_as_it_is(m, load, saved, home, doctor):
    load({"text": "The disk filled up", "kind": "episode", "date": "2026-01-05"}, "Uploads stop at 25 MB. Really.")
    m.recall("締め日")
    m.maintain()
    m.edit(saved[1].id, "請求書の締め日は毎月20日")
    m.undo()
    before = markdown(home)
    result = doctor("--fix")
    assert (result["ok"], result["fixed"], markdown(home)) == (True, [], before)
    assert "No problems" in result["printed"]


def test_a_missing_store_is_only_a_note_and_a_file_in_its_place_a_problem(home, doctor):
    result = doctor("--fix")
    assert (result["ok"], result["no_store"]["level"], home.exists()) == (True, "note", False)
    home.write_text("mine")
    assert doctor("--fix")["not_a_folder"]["file"] == str(home)


def test_a_broken_config_is_named_once_and_the_store_is_still_checked(saved, home, doctor):
    (home / "config.toml").write_text("expire_dayz = 3\n")
    (home / "MEMORY.md").unlink()
    result = doctor("--fix")
    assert (result["ok"], codes(result["findings"]).count("bad_config")) == (False, 1)
    assert "config.toml:1" in result["bad_config"]["message"]
    assert codes(result["fixed"]) == ["contents"]


def test_a_newer_store_is_not_touched(saved, home, doctor):
    (home / ".format").write_text("99\n")
    home.chmod(0o755)
    result = doctor("--fix")
    assert "upgrade" in result["newer_format"]["cure"]
    assert (result["fixed"], home.stat().st_mode & 0o777) == ([], 0o755)


@pytest.mark.parametrize("content", ['[{"name', "[1]", '[{"a": 1}]'])
def test_a_damaged_journal_is_named_and_its_cure_works(content, saved, home, doctor):
    (home / ".history/journal.json").write_text(content)
    Path(doctor("--fix")["damaged_journal"]["file"]).unlink()
    assert doctor()["ok"]


def test_what_cannot_be_mended_says_why(saved, home, doctor, monkeypatch):
    def refuse(*args, **options):
        raise ExomemoryError("write_failed", "it is read-only")

    (home / "MEMORY.md").write_text("")
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    monkeypatch.setattr("exomemory.store.commit.journal.commit", refuse)
    result = doctor("--fix")
    assert "chmod" in result["unwritable"]["cure"]
    assert "read-only" in result["contents"]["cure"]
    assert result["fixed"] == []


def test_damage_and_conflicts_are_placed_and_left_to_the_user(saved, home, doctor):
    damaged = append(home / KNOWLEDGE, "\n## Cache\n<!-- refs: many | id: abc123 -->\nIt is warm\n") + 2
    conflict = append(home / "procedural/preferences.md", "<<<<<<< HEAD\n- Tabs\n=======\n- Spaces\n>>>>>>> b\n")
    before = (home / KNOWLEDGE).read_bytes()
    result = doctor("--fix")
    assert (result["damaged_entry"]["file"], result["damaged_entry"]["line"]) == (str(home / KNOWLEDGE), damaged)
    assert result["git_conflict"]["line"] == conflict
    assert (home / KNOWLEDGE).read_bytes() == before


def test_a_second_copy_is_dropped_but_a_different_text_is_kept(m, saved, home, doctor):
    append(home / KNOWLEDGE, "\n" + entry("aaa111", "Logs go to stderr") * 2 + entry("bbb222", "Port 80"))
    append(home / KNOWLEDGE, entry("bbb222", "Port 443"))
    before = m.list()
    result = doctor("--fix")
    assert "duplicate_id" in codes(result["fixed"])
    text = (home / KNOWLEDGE).read_text(encoding="utf-8")
    assert text.split("\n")[result["duplicate_id"]["line"] - 1] == "## Port 443"
    assert text.count("id: aaa111") == 1
    assert {(each.id, each.text) for each in m.list()} == {(each.id, each.text) for each in before}


@pytest.mark.parametrize("heirs", [{"aaa111": "ccc333"}, {"aaa111": "bbb222", "bbb222": "aaa111"}])
def test_a_successor_that_leads_nowhere_is_found_and_its_cure_works(heirs, m, saved, home, doctor):
    for key, heir in heirs.items():
        append(home / "archive/2026-11.md", entry(key, f"Note {key}", f" | status: merged | replaced_by: {heir}"))
    assert "exomemory restore aaa111" in doctor()["dangling_successor"]["cure"]
    m.restore("aaa111")
    assert doctor()["ok"]


def test_the_contents_are_mended_only_on_request_and_that_can_be_undone(m, saved, home, doctor):
    append(home / KNOWLEDGE, "\n## Typed by hand\nThe cache is warm\n")
    before = markdown(home)
    assert doctor()["contents"]["fixable"]
    assert markdown(home) == before
    assert doctor("--fix")["ok"]
    assert b"Typed by hand" in markdown(home)["MEMORY.md"]
    m.undo()
    assert markdown(home) == before


@pytest.mark.parametrize(
    "harm",
    ["DELETE FROM entries", "DELETE FROM search", "UPDATE entries SET status = 'expired'", "DELETE FROM search_data"],
)
def test_an_index_that_lies_is_rebuilt(harm, m, saved, home, doctor):
    m.close()
    with closing(sqlite3.connect(home / ".cache/index.db")) as db, db:
        db.execute(harm)
    result = doctor("--fix")
    assert result["ok"]
    assert codes(result["fixed"]) == ["index"] or codes(result["warnings"]) == ["index_rebuilt"]
    assert [hit.memory.id for hit in m.recall("uploads")] == [saved[0].id]


def test_the_store_is_made_private_and_nothing_else_is(saved, home, tmp_path, doctor):
    others = [tmp_path / "team.md", home / "README.md"]
    for path in others:
        path.write_text("")
    (home / "semantic/team.md").symlink_to(others[0])
    for path in (*others, home / KNOWLEDGE):
        path.chmod(0o644)
    assert doctor()["not_private"]["level"] == "note"
    home.chmod(0o755)
    assert not doctor()["ok"]
    assert codes(doctor("--fix")["fixed"]) == ["not_private"]
    assert [path.stat().st_mode & 0o777 for path in (home, home / KNOWLEDGE, *others)] == [0o700, 0o600, 0o644, 0o644]


def test_secrets_are_placed_and_never_printed(saved, home, doctor):
    key = "-----BEGIN " + "PRIVATE KEY-----\n" + "QUJDREVGR0hJSktMTU5PUFFS" * 2 + "\n-----END PRIVATE KEY-----\n"
    line = append(home / KNOWLEDGE, f"\n## Deploy\n<!-- refs: {TOKEN} -->\n{key}鍵は{TOKEN}です\n")
    append(home / "procedural/preferences.md", f"- Whenever a release goes out, sign it with {TOKEN}\n")
    (home / "config.toml").write_text(f'judge = "{TOKEN}"\n')
    result = doctor()
    places = {(Path(each["file"]).name, each["line"]) for each in result["findings"] if each["code"] == "secret"}
    assert places >= {("config.toml", 1), *(("frameworks.md", line + offset) for offset in (2, 3, 6))}
    assert TOKEN[:8].lower() not in result["printed"].lower()
    assert "QUJD" not in result["printed"]


def test_code_in_a_summary_is_no_secret(load, doctor):
    load({"text": "Signing in", "summary": "Call `Login(user, new PasswordLogin(pwd), rememberMe, totp)` first"})
    assert doctor()["ok"]


def test_a_secret_left_in_the_history_and_a_damaged_record_are_found(m, saved, home, doctor):
    append(home / KNOWLEDGE, f"\n## Deploy\nIt uses {TOKEN}\n")
    m.edit(next(each.id for each in m.list() if each.title == "Deploy"), "It uses a token")
    first, second = sorted((home / ".history/runs").iterdir())
    first.write_text("{")
    result = doctor()
    assert result["damaged_history"]["file"] == str(first)
    assert ("secret", str(second)) in [(each["code"], each["file"]) for each in result["findings"]]


def test_a_store_in_git_gets_its_settings_and_keeps_the_users_own(saved, home, doctor):
    (home / ".gitattributes").unlink()
    (home / ".gitignore").write_text("*.bak\n")
    assert doctor()["ok"]
    git(repository(home), "add", ".")
    result = doctor("--fix")
    assert codes(result["fixed"]) == ["git_settings"] * 2
    assert "rm -r --cached .cache .history" in result["git_tracks_local"]["cure"]
    assert (home / ".gitignore").read_text().endswith("*.bak\n")
    assert git(home, "check-attr", "merge", KNOWLEDGE).endswith("union")


def test_a_failing_judge_is_a_problem_until_it_answers(m, claude, doctor):
    claude.script = [standin.failure(401)]
    m.remember("Uploads stop at 25 MB")
    assert "ANTHROPIC_API_KEY" in doctor()["judge_failing"]["cure"]
    m.maintain()
    assert doctor()["ok"]


def test_choosing_claude_without_a_key_is_a_problem(doctor, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_JUDGE", "claude")
    assert doctor()["no_api_key"]["level"] == "problem"


@pytest.mark.parametrize(("now", "level"), [("2027-01-20", "note"), ("2027-03-01", "problem"), ("2026-01-01", "note")])
def test_maintenance_is_first_due_and_then_overdue(now, level, m, saved, doctor, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_NOW", now)
    assert doctor("--fix")["maintenance_due"]["level"] == level
    m.maintain()
    assert "maintenance_due" not in doctor()


def test_a_failed_hook_is_a_problem_until_the_next_briefing(saved, doctor, tmp_path):
    faults.record("session-start", "the disk is full")
    assert "the disk is full" in doctor()["hook_failed"]["message"]
    run("hook", "session-start", stdin=json.dumps({"cwd": str(tmp_path)}), EXOMEMORY_NOW="2026-12-21")
    assert doctor()["ok"]


def test_the_semantic_extra_is_reported_when_absent_or_without_its_model(saved, home, doctor, monkeypatch):
    monkeypatch.delenv("EXOMEMORY_EMBEDDING_MODEL")
    monkeypatch.setattr("exomemory.recall.semantic.find_spec", lambda name: None)
    assert doctor()["semantic_missing"]["level"] == "note"
    monkeypatch.setattr("exomemory.recall.semantic.find_spec", lambda name: True)
    (home / ".cache/download-failed-1").touch()
    assert doctor()["semantic_unavailable"]["level"] == "problem"


def test_the_plugin_is_followed_from_missing_to_ready(doctor, tmp_path, monkeypatch):
    def write(path, value):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value))

    config, name = tmp_path / "claude", "exomemory@exomemory"
    folder = config / "plugins/data/exomemory-exomemory/versions" / __version__
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(config))
    write(config / "plugins/installed_plugins.json", {"plugins": ["not as expected"]})
    assert doctor()["plugin_missing"]["level"] == "note"
    write(config / "plugins/installed_plugins.json", {"plugins": {name: [{"version": __version__}]}})
    write(config / "settings.json", {"enabledPlugins": {name: False}})
    assert f"enable {name}" in doctor()["plugin_disabled"]["cure"]
    write(tmp_path / "cwd/.claude/settings.local.json", {"enabledPlugins": {name: True}})
    assert doctor()["plugin_install"]["level"] == "note"
    write(folder / "failure.json", {"reason": "no network."})
    assert "no network" in doctor()["plugin_install"]["message"]
    write(folder / "ready", "")
    assert "gone" in doctor()["plugin_python"]["message"]
    (folder / "venv/bin").mkdir(parents=True)
    (folder / "venv/bin/python").symlink_to(sys.executable)
    assert not [code for code in codes(doctor()["findings"]) if code.startswith("plugin")]
    monkeypatch.setenv("EXOMEMORY_PYTHON", str(tmp_path / "nowhere"))
    assert "EXOMEMORY_PYTHON" in doctor()["plugin_python"]["message"]
    write(config / "settings.json", {"disableAllHooks": True})
    write(config / "plugins/installed_plugins.json", {"plugins": {name: [{"version": "0.0.1"}]}})
    assert {"plugin_disabled", "plugin_version"} <= set(doctor())


def test_an_escaped_placeholder_in_metadata_is_no_secret_but_a_password_there_is():
    entry = "## Login\n<!-- refs: 0 | summary: The password: {} | id: a1 -->\nSee the vault\n"
    assert _places(entry.format("%3Cdefault-login%3E")) == set()
    assert [line for line, _ in _places(entry.format("x") + entry.format("Xk9%3Cq2Lm77z"))] == [5]
