"""The report as a file: where it goes, who can read it, and what it holds."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from exomemory import cli
from tests import standin
from tests.support import markdown, repository

TOKEN = "ghp_" + "a1B2c3" * 6


@pytest.fixture
def report(capsys):
    def write(*options, status=0):
        assert cli.main(["report", "--json", *map(str, options)]) == status
        return json.loads(capsys.readouterr().out)

    return write


def data(result):
    page = Path(result["path"]).read_text(encoding="utf-8")
    return json.loads(re.search('id="data">(.*?)</script>', page)[1])


def test_it_is_private_is_kept_out_of_the_repository_and_changes_nothing(load, report, home, tmp_path, monkeypatch):
    load("Uploads stop at 25 MB", {"text": "The dev port is 4000", "project": "example.com/other"})
    before = markdown(home)
    monkeypatch.chdir(repository(tmp_path / "site"))
    path = tmp_path / "user/exomemory-report.html"
    assert report() == {"path": str(path), "memories": 2, "warnings": []}
    assert (path.stat().st_mode & 0o777, markdown(home)) == (0o600, before)
    assert report("--out", "r.html")["warnings"][0]["code"] == "report_in_repository"


def test_it_overwrites_only_a_page(load, report, home):
    load("Uploads stop at 25 MB")
    Path("notes.md").write_text("mine")
    for target in ("notes.md", ".", home / "report.html"):
        assert report("--out", target, status=2)["error"]["code"] == "bad_output"
    assert Path("notes.md").read_text() == "mine"
    assert report("--out", "r.html") == report("--out", "r.html")


def test_no_part_of_a_secret_gets_in_through_a_title_a_summary_or_a_run(m, report, home):
    m.init()
    with (home / "procedural/preferences.md").open("a", encoding="utf-8") as file:
        file.write(f"- リリースのたびに署名するときに必ず使うことになっているのは次のもの、{TOKEN}\n")
    m.maintain()
    m.forget(m.list()[0].id)
    result = report()
    assert TOKEN[:8] not in Path(result["path"]).read_text(encoding="utf-8")
    assert "[masked:github-token]" in data(result)["memories"][0]["text"]
    assert "secret_masked" in [warning["code"] for warning in result["warnings"]]


def test_text_cannot_end_the_element_that_holds_it(load, report):
    (saved,) = load("</script><!-- <script> $style ${data} \u2028 ここまで")
    assert data(report())["memories"][0]["text"] == saved.text


def test_the_expiry_date_is_the_day_that_maintenance_first_archives(m, load, report, monkeypatch):
    episode = {"kind": "episode", "date": "2026-12-01"}
    load(episode | {"text": "The disk filled up"}, episode | {"text": "We launched", "pinned": True}, "Use port 80")
    assert [each.get("leaves") for each in data(report())["memories"]] == ["2027-03-02", None, None]
    for day, changes in (("2027-03-01", 0), ("2027-03-02", 1)):
        monkeypatch.setenv("EXOMEMORY_NOW", day)
        assert len(m.maintain(dry_run=True).changes) == changes


def test_no_secret_gets_in_through_a_quotation_a_cue_or_an_old_version(m, load, report, home):
    (saved,) = load({"text": "Sign with PLACE", "quote": "use PLACE", "cues": ["PLACE"], "summary": "It is PLACE"})
    for file in home.glob("*/*.md"):
        file.write_text(file.read_text(encoding="utf-8").replace("PLACE", TOKEN), encoding="utf-8")
    m.edit(saved.id, "Sign with the release key")
    assert TOKEN[:8] not in Path(report()["path"]).read_text(encoding="utf-8")


@pytest.mark.parametrize("on_record", [True, False])
def test_promoted_and_shortened_memories_are_not_called_merged(on_record, m, load, claude, report, home):
    episode = {"kind": "episode", "date": "2026-10-01"}
    wordy = "The queue stalled. " + "We looked at it again and again, and talked it over. " * 12
    used, long = load(episode | {"text": "The queue stalled on Friday.", "refs": 5}, episode | {"text": wordy})
    rewrites = standin.rewrites("The queue stalled.", title="")
    claude.default = lambda data: (rewrites if "memories" in data else standin.indifferent)(data)
    m.maintain()
    if not on_record:
        shutil.rmtree(home / ".history/runs")
    statuses = {each["id"]: each["status"] for each in data(report())["memories"]}
    assert (statuses[used.id], statuses[long.id]) == ("promoted", "shortened")


def test_commands_name_the_program_in_full_unless_any_terminal_finds_it(report, tmp_path, monkeypatch):
    monkeypatch.delenv("EXOMEMORY_HOME")
    own, links = Path(sys.executable).parent, tmp_path / "bin"
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, (own, links))))  # as under `uv run`
    assert data(report())["program"].endswith(" -m exomemory")
    links.mkdir()
    (links / "exomemory").symlink_to(own / "exomemory")  # as `uv tool install` makes it
    assert data(report())["program"] == "exomemory"


def test_a_project_goes_by_its_last_name_unless_another_has_it_too(load, report):
    projects = ("example.com/mei/shop", "example.com/mei/site", "example.com/ren/site", "path:/home/mei/diary")
    load(*({"text": f"Deploy {project}", "project": project} for project in projects))
    assert [name for _, name in data(report())["project_names"]] == ["shop", *projects[1:3], "diary"]
