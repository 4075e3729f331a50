import re
from pathlib import Path

import pytest

from exomemory.claude_code import auto_memory_folder
from exomemory.findings import collect
from exomemory.findings.collect import findings_in_files, findings_in_store
from exomemory.sources.corpus import Corpus
from exomemory.workspace import Workspace
from tests.support import git, repository, write_jsonl


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def topic(body, name="topic"):
    """A topic file whose body starts on line 6."""
    return f"---\nname: {name}\ntype: project\n---\n\n{body}\n"


def in_files(path):
    with Workspace().once() as work:
        return findings_in_files(work, Corpus(work, path))


def in_store():
    with Workspace().once() as work:
        return findings_in_store(work, work.reader.read(lambda index: index.memories()))


def lines_named(finding):
    places = re.findall(r"(/\S+\.md):(\d+)", finding.message)
    return [Path(path).read_text(encoding="utf-8").split("\n")[int(line) - 1] for path, line in places]


@pytest.fixture
def notes(tmp_path):
    files = {"a.md": topic("Intro.\n\n- The pool size is 5.", "a"), "b.md": topic("The pool size is 9.", "b")}
    return write(tmp_path / "notes", files)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_conflict_names_each_file_line_and_memory(notes, encoding, newline):
    (notes / "a.md").write_text((notes / "a.md").read_text(), encoding=encoding, newline=newline)
    [finding] = in_files(notes)
    assert finding.code == "conflict"
    assert 'a.md:8 "The pool size is 5"; b.md:6 "The pool size is 9"' in finding.message
    assert len(finding.ids) == 2


def test_a_record_is_named_by_its_own_line_whatever_source_it_claims(notes, tmp_path):
    records = [{"text": "Hello"}, {"text": "前置き\nプールのサイズは 5。"}]
    records.append({"text": "プールのサイズは 9。", "source": str(notes / "b.md")})
    [finding] = in_files(write_jsonl(tmp_path / "notes.jsonl", records))
    assert re.findall(r"\S+:\d+", finding.message) == ["notes.jsonl:2", "notes.jsonl:3"]


def test_an_imported_memory_is_named_by_its_source_while_that_holds_it(m, notes, home):
    m.import_from(notes)
    write(notes, {"b.md": topic("Rewritten.")})
    [finding] = in_store()
    assert f"{notes}/a.md:8" in finding.message
    assert str(home) in finding.message
    assert lines_named(finding) == ["- The pool size is 5.", "The pool size is 9."]
    assert set(finding.ids) == {memory.id for memory in m.list()}


def test_only_links_that_are_known_to_lead_nowhere_are_reported(tmp_path):
    alive = "[b](b%20c.md#top) [[B-C]] [[other name|it]] [web](https://example.com/x.md) [out](../far.md) [up](#top)"
    code = "`[x](code.md)` `[[code]]` [src](src/app.py)\n```sh\n[[fenced]]\n```"
    files = {
        "MEMORY.md": "- [A](a.md) — first\n- [Lost](lost.md) — second\n",
        "a.md": topic(f"{alive}\nSee [this](lost.md), [[設計メモ]] and ![plan](plan.png).\n{code}"),
        "b c.md": topic("Text.", "other-name"),
    }
    assert [finding.message for finding in in_files(write(tmp_path / "notes", files))] == [
        "the link to lost.md leads nowhere: MEMORY.md:2; a.md:7",
        "the link to [[設計メモ]] leads nowhere: a.md:7",
        "the link to plan.png leads nowhere: a.md:7",
    ]


@pytest.mark.parametrize(("count", "width", "line"), [(200, 10, None), (202, 10, 201), (100, 90, None), (100, 270, 85)])
def test_an_index_past_the_load_limit_names_what_is_cut_off(tmp_path, count, width, line):
    files = {f"n{number:03}.md": topic("Text.") for number in range(1, count + 1)}
    files["MEMORY.md"] = "".join(f"- [Some note](n{n:03}.md) — {'あ' * width}\n" for n in range(1, count + 1))
    found = in_files(write(tmp_path / "notes", files))
    assert [finding.code for finding in found] == (["index_too_long"] if line else [])
    for finding in found:
        assert finding.message.startswith(f"MEMORY.md:{line}:")
        assert re.findall(r"n(\d+)\.md", finding.message) == [f"{n:03}" for n in range(line, count + 1)]
        assert len(finding.ids) == count + 1 - line


def test_the_store_checks_this_projects_auto_memory_index():
    write(auto_memory_folder(Path.cwd()), {"MEMORY.md": "- a rule\n" * 200 + "- the last rule\n"})
    [finding] = in_store()
    assert finding.code == "index_too_long"
    assert finding.message.endswith('"the last rule"')


def test_files_that_are_gone_from_the_notes_repository(tmp_path):
    kept = {"src/app.py": "", "web/src/main.ts": "", ".gitignore": "*.local\n"}
    root = write(repository(tmp_path / "repo"), kept | {"tools/ship.sh": ""})
    git(root, "add", ".")
    git(root, "commit", "-m", "Add")
    git(root, "rm", "tools/ship.sh")
    git(root, "commit", "-m", "Remove")
    body = (
        "Run `tools/ship.sh`.\n設定はsrc/settings.pyにある。\n"
        "See src/app.py, src/main.ts, src/env.local and Node.js.\nWe deleted src/legacy.py."
    )
    found = in_files(write(root / "memory", {"a.md": topic(body)}))
    assert [(f.code, f.message.split()[0], f.message.split()[-1]) for f in found] == [
        ("file_gone", "src/settings.py", "a.md:7"),
        ("file_gone", "tools/ship.sh", "a.md:6"),
    ]


def test_notes_about_another_repository_give_no_flood(tmp_path):
    root = write(repository(tmp_path / "repo"), {"src/app.py": ""})
    body = "\n".join(f"See `src/part{number}.py` and [it](../lib/part{number}.py)." for number in range(9))
    assert in_files(write(root / "copied", {"a.md": topic(body)})) == []


def test_a_file_that_a_saved_memory_names_is_missed_only_in_its_project(m, tmp_path, monkeypatch):
    root = write(repository(tmp_path / "cwd"), {"ship.sh": ""})
    m.remember("Release with ship.sh")
    assert in_store() == []
    (root / "ship.sh").unlink()
    [finding] = in_store()
    assert finding.code == "file_gone"
    assert "ship.sh" in lines_named(finding)[0]
    monkeypatch.chdir(repository(tmp_path / "other"))
    assert in_store() == []


def test_findings_are_bounded_and_say_how_many_more_there_are(tmp_path):
    body = "\n".join(f"[[page{number}]]" for number in range(collect.MOST_FINDINGS + 7))
    *listed, last = in_files(write(tmp_path / "notes", {"a.md": topic(body)}))
    assert len(listed) == collect.MOST_FINDINGS
    assert last.message.startswith("and 7 more dead link")


def test_a_secret_in_the_index_is_masked(tmp_path):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    [finding] = in_files(write(tmp_path / "notes", {"MEMORY.md": "- a rule\n" * 200 + f"- the bot's is {secret}\n"}))
    assert "[masked:" in finding.message
    assert secret[:12] not in finding.message


def test_a_git_hook_of_another_repository_does_not_hide_a_gone_file(tmp_path, monkeypatch):
    root = write(repository(tmp_path / "repo"), {"tools/ship.sh": ""})
    git(root, "add", ".")
    git(root, "commit", "-m", "Add")
    git(root, "rm", "tools/ship.sh")
    git(root, "commit", "-m", "Remove")
    monkeypatch.setenv("GIT_DIR", str(repository(tmp_path / "other") / ".git"))
    found = in_files(write(root / "memory", {"a.md": topic("Run `tools/ship.sh`.")}))
    assert [finding.code for finding in found] == ["file_gone"]
