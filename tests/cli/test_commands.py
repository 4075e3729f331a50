"""The command line's contract: one JSON value, exit statuses, and text that stays text."""

import json
import subprocess
import sys

import pytest
from rich.cells import cell_len

from exomemory import cli
from tests.support import run, write_jsonl

MEMORY = {"id", "kind", "type", "title", "text", "importance", "tags", "date", "refs", "last_ref", "project", "pinned"}
MEMORY |= {"status", "replaced_by", "judged_by", "source"}
REPORT = {
    "run",
    "changes",
    "proposals",
    "rejected",
    "pending",
    "pages",
    "tokens",
    "findings",
    "calls",
    "cost_usd",
    "warnings",
}


@pytest.fixture
def say(capsys):
    def call(*args, status=0):
        assert cli.main([str(arg) for arg in args]) == status
        return capsys.readouterr()

    return call


@pytest.fixture
def ask(say):
    return lambda *args, **options: json.loads(say(args[0], "--json", *args[1:], **options).out)


def test_every_command_prints_the_json_that_it_promises(ask, home, tmp_path):
    assert ask("init") == {"home": str(home), "warnings": []}
    saved = ask("remember", "The disk filled up", "--kind", "episode", "--date", "2026-01-05")
    assert (saved["action"], saved["memory"]["type"], saved["warnings"][0]["code"]) == (
        "added",
        "episodic",
        "no_api_key",
    )
    key = saved["memory"]["id"]
    (hit,) = ask("recall", "disk", "--no-touch")["results"]
    assert set(hit) == {"memory", "passage", "score", "recency", "importance", "relevance", "warnings"}
    assert hit["score"] == pytest.approx(hit["recency"] * hit["importance"] * hit["relevance"])
    for command in ("show", "pin", "unpin"):
        assert set(ask(command, key)["memory"]) >= MEMORY
    report = ask("maintain")
    assert set(report) == set(ask("consolidate")) == set(ask("review")) == REPORT
    assert set(report["changes"][0]) >= {"id", "op", "ids", "result", "reason", "judged_by"}
    assert ask("history")["runs"][0]["id"] == report["run"]
    assert set(ask("undo")) == REPORT
    assert [ask(command, key)["memory"]["status"] for command in ("forget", "restore")] == ["forgotten", "active"]
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": "Always run the tests", "kind": "not a kind"}])
    assert set(ask("classify", path)["results"][0]) == {"kind", "importance", "judged_by"}
    assert ask("export", path)["exported"] == 1
    unchanged = {"added": 0, "replaced": 0, "updated": 0, "proposals": [], "problems": [], "run": None, "warnings": []}
    assert ask("import", path) == unchanged | {"duplicates": 1}
    assert ask("erase", key, "--yes")["memory"]["id"] == key
    assert ask("list", "--archived")["memories"] == []


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["remember", " "], "empty_text"),
        (["remember"], "bad_usage"),
        (["remember", "--pinn"], "bad_usage"),
        (["remember", "x", "--knd", "episode"], "bad_usage"),
        (["remember", "x", "--kind"], "bad_usage"),
        (["recall", "x", "-n", "0"], "bad_limit"),
        (["show", "nope"], "unknown_id"),
        (["move", "nope"], "bad_usage"),
        (["undo"], "nothing_to_undo"),
        (["consolidate", "--apply", "--out", "x"], "bad_usage"),
        (["import", "--from", "claude-code"], "not_found"),
        (["frobnicate"], "bad_usage"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(say, ask, home, args, code):
    assert ask(*args, status=2)["error"]["code"] == code
    out, err = say(*args, status=2)
    assert (out, err.count("\n"), home.exists()) == ("", 1, False)


def test_classify_names_the_line_of_a_malformed_record(ask, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"text": "Fine"}\n{"text": 5, \n')
    assert "in.jsonl:2" in ask("classify", tmp_path / "in.jsonl", status=2)["error"]["message"]


def test_a_store_that_cannot_be_written_is_named_and_never_says_saved(say, home):
    home.write_text("a file where the store should be")
    out, err = say("remember", "A fact", status=1)
    assert (out, str(home) in err, err.count("\n")) == ("", True, 1)


def test_erase_needs_a_yes(ask):
    key = ask("remember", "A fact")["memory"]["id"]
    assert ask("erase", key, status=2)["error"]["code"] == "not_confirmed"
    assert ask("show", key)


@pytest.mark.parametrize("text", ["-x", "--force", "- a bullet", "-name", '"half open', "a:b", "NOT", "(", "*"])
def test_any_text_is_text(ask, text):
    assert ask("remember", text, "--pin")["memory"]["text"] == text
    assert "results" in ask("recall", text, "-n", "3")


def test_escape_codes_and_markup_reach_the_terminal_as_text(say, ask):
    key = ask("remember", "[bold]x[/bold] \x1b]0;title\x07 \x1b[2J")["memory"]["id"]
    for args in (["list"], ["show", key], ["recall", "title"], ["forget", key], ["history", "r3"]):
        out = say(*args).out
        assert "[bold]x[/bold] \\x1b]0;title\\x07 \\x1b[2J" in out
        assert "\x1b" not in out


def test_tables_align_with_japanese(say, load):
    load({"text": "Title A", "project": "設計書"}, {"text": "Title B", "project": "app"})
    rows = say("list", "--all-projects").out.splitlines()[1:]
    assert len({cell_len(row.partition("Title")[0]) for row in rows}) == 1


@pytest.mark.parametrize(
    ("flags", "found"),
    [
        (["--kind", "decision"], ["A"]),
        (["--tag", "db"], ["A"]),
        (["--since", "2026-06-01"], ["B"]),
        (["--until", "2026年1月5日"], ["A"]),
        (["--project", "team/app"], ["C"]),
        (["--project", "global"], ["A", "B"]),
    ],
)
def test_list_and_recall_take_the_same_filters(ask, load, flags, found):
    load(
        {"text": "A cache", "kind": "decision", "tags": ["DB"], "date": "2026-01-05"},
        "B cache",
        {"text": "C cache", "project": "example.com/team/app-global"},
    )
    assert [memory["text"][0] for memory in ask("list", *flags)["memories"]] == found
    assert sorted(hit["memory"]["text"][0] for hit in ask("recall", "cache", *flags)["results"]) == found


def test_show_follows_a_lineage_both_ways(ask):
    keys = [ask("remember", "CI runs on Node 18")["memory"]["id"]]
    for version in (20, 22):
        keys.append(ask("remember", f"CI runs on Node {version}", "--replaces", keys[-1])["memory"]["id"])
    family = ask("show", keys[1])["lineage"]
    assert [[memory["id"] for memory in family[side]] for side in ("sources", "successors")] == [keys[:1], keys[2:]]


def test_edit_uses_the_editor_and_keeps_the_text_if_it_cannot_be_saved(ask, monkeypatch, tmp_path):
    key = ask("remember", "The port is 4000")["memory"]["id"]
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "sed -i s/4000/4001/")
    assert ask("edit", key)["memory"]["text"] == "The port is 4001"
    (tmp_path / "edit.sh").write_text(f'echo Mine > "$1"; {sys.executable} -m exomemory edit {key} --text Theirs')
    monkeypatch.setenv("EDITOR", f"sh {tmp_path / 'edit.sh'}")
    assert "your text is in" in ask("edit", key, status=1)["error"]["message"]
    assert [path.read_text() for path in tmp_path.glob("exomemory-*")] == ["Mine\n"]


def test_review_walks_through_proposals(say, m, load, monkeypatch):
    load(
        *(
            {"text": f"The {name} pool size is {n}.", "date": f"2026-0{n}-01", "project": name}
            for name in "ab"
            for n in (1, 2)
        )
    )
    m.maintain()
    answers = iter("ar")
    monkeypatch.setattr("exomemory.cli.terminal.is_interactive", lambda: True)
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda prompt: next(answers))
    assert "0 proposals waiting" in say("review").out
    assert len(m.list(all_projects=True)) == 3


def test_standard_input_arrives_intact_whatever_the_locale():
    done = run("remember", "-", "--json", stdin='表示 "ソース" 🙂\n', PYTHONIOENCODING="cp1252")
    assert json.loads(done.stdout)["memory"]["text"] == '表示 "ソース" 🙂'


def test_the_shell_completes_ids(load):
    (saved,) = load("A fact")
    done = run(_EXOMEMORY_COMPLETE="bash_complete", COMP_WORDS="exomemory pin ", COMP_CWORD="2")
    assert done.stdout.split() == [f"plain,{saved.id}"]


@pytest.mark.parametrize("args", [["recall", "fact"], ["remember", "Another fact"]])
def test_everyday_commands_import_nothing_heavy(load, args):
    load("A fact")
    code = f"import sys; from exomemory import cli; cli.main({args}); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "exomemory.api" in imported
    assert not {"anthropic", "pydantic", "mcp", "rich", "yaml", "numpy"} & set(imported)
