import datetime
import json
import shutil
from dataclasses import replace

import pytest

from exomemory import Exomemory, InputError
from tests.support import markdown, run, shared_data, write_jsonl

STORES = ("automem_loose_yaml", "automem_nested_type", "automem_top_type", "cline_bank_crlf", "cline_bank_decision_log")


def test_records_keep_their_order_date_use_and_source(m, tmp_path):
    kinds = ["preference", "episode", "decision", "episode", "knowledge"]
    given = [
        {"text": f"Note {n}", "kind": k, "source": f"s{n}", "date": "2026-01-05", "refs": 2}
        for n, k in enumerate(kinds)
    ]
    m.import_from(write_jsonl(tmp_path / "in.jsonl", given))
    day = datetime.date(2026, 1, 5)
    assert [(x.kind, x.source, x.date, x.last_ref, x.refs) for x in m.list()] == [
        (kind, f"s{n}", day, day, 2) for n, kind in enumerate(kinds)
    ]


@pytest.mark.parametrize("target", ["all.jsonl", "notes", None])
def test_an_export_is_a_whole_copy_and_adds_nothing_to_its_own_store(m, home, load, tmp_path, target):
    _, gone, edited = load({"text": "A\n## b", "tags": ["x"], "pinned": True, "project": "p"}, "Gone", "Before")
    m.forget(gone.id)
    path = tmp_path / target if target else home
    if target:
        m.export(path)
    with Exomemory(tmp_path / "copy") as copy:
        copy.import_from(path)
        assert {replace(x, seq=0) for x in copy.list(archived=True, all_projects=True)} == {
            replace(x, seq=0) for x in m.list(archived=True, all_projects=True)
        }
    m.edit(edited.id, "After")
    assert m.import_from(path).added == 0


def test_importing_again_brings_back_nothing_forgotten_or_merged(m, home, tmp_path, monkeypatch):
    texts = ["Tags are signed.", "Tags are signed. The key lives in the vault.", "Fixed the footer yesterday"]
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    m.import_from(path)
    m.forget(m.list()[2].id)
    assert m.maintain().changes
    monkeypatch.setenv("EXOMEMORY_NOW", "2027-01-09")
    before, again = markdown(home), m.import_from(path)
    assert (again.added, again.duplicates, markdown(home)) == (0, 3, before)


def test_another_tools_ids_do_not_hide_a_note(m, tmp_path):
    for name, text in (("a", "First"), ("b", "Second")):
        assert m.import_from(write_jsonl(tmp_path / f"{name}.jsonl", [{"id": "1", "text": text}])).added == 1
    assert m.import_from(tmp_path / "b.jsonl").added == 0


def test_the_same_text_on_two_dates_is_two_episodes(m, tmp_path):
    given = [{"text": "The disk filled up", "kind": "episode", "date": f"2026-12-0{day}"} for day in (1, 2, 2)]
    done = m.import_from(write_jsonl(tmp_path / "in.jsonl", given))
    assert (done.added, done.duplicates) == (2, 1)


def test_a_dry_run_counts_and_neither_writes_nor_calls(m, home, claude, tmp_path):
    assert m.import_from(write_jsonl(tmp_path / "in.jsonl", [{"text": "A"}]), dry_run=True).added == 1
    assert (home.exists(), claude.calls) == (False, 0)


def test_a_broken_record_is_named_and_the_rest_goes_on(m, tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text('{"text": "Good"}\n{"txt": 1}\n')
    done = m.import_from(path)
    assert (done.added, [(problem.file, problem.line) for problem in done.problems]) == (1, [(str(path), 2)])
    path.write_text("{nope\n")
    with pytest.raises(InputError, match=r"in\.jsonl:1"):
        m.import_from(path)


def test_export_overwrites_neither_the_store_nor_someones_notes(m, home, load, tmp_path):
    (saved,) = load("A fact")
    with pytest.raises(InputError, match="inside"):
        m.export(home / "semantic")
    m.export(tmp_path / "notes")
    m.pin(saved.id)
    with pytest.raises(InputError, match="would be overwritten"):
        m.export(tmp_path / "notes")


@pytest.mark.parametrize("name", [*STORES, "claude_md/claude-md-sample.md", "monolithic_memory/MEMORY.md"])
def test_real_memory_files_import_once(m, name):
    first = m.import_from(shared_data(f"stores/{name}"))
    assert (first.added > 0, first.problems) == (True, ())
    m.maintain()
    assert m.import_from(shared_data(f"stores/{name}")).added == 0


def test_a_large_import_reads_the_same_from_the_markdown_alone(m, home, tmp_path):
    extras = [
        {},
        {"title": "A | title", "tags": ["a, b", " c "]},
        {"status": "expired"},
        {"source": " x\ny ", "pinned": True},
    ]
    extras += [{"kind": kind, "importance": 3} for kind in ("episode", "preference")] + [
        {"keywords": [" k ", ""], "summary": "s"}
    ]
    given = [{"text": f"Note {n}\n## not a heading", **extra} for n, extra in enumerate(extras * 5)]
    m.import_from(write_jsonl(tmp_path / "in.jsonl", given))
    indexed = m.list(archived=True)
    shutil.rmtree(home / ".cache")
    assert (len(indexed), m.list(archived=True)) == (len(given), indexed)


def test_no_field_of_a_record_carries_a_secret_in(m, home, tmp_path):
    token = "ghp_" + "a1B2" * 9
    record = {
        "text": "A fact",
        "id": token,
        "replaced_by": token,
        "files": [token],
        "project": f"https://u:{token}@h/a",
    }
    assert m.import_from(write_jsonl(tmp_path / "in.jsonl", [record])).added == 1
    assert not any(token.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_pin_that_a_repeat_does_not_bring_is_mentioned(m, load, tmp_path):
    load("A fact")
    m.import_from(write_jsonl(tmp_path / "in.jsonl", [{"text": "A fact", "pinned": True}]))
    assert [notice.code for notice in m.warnings] == ["pin_not_imported"]


def test_the_rules_make_an_episode_only_of_what_a_markdown_file_dates(m, tmp_path):
    event = "Yesterday we fixed the outage and deployed the hotfix"
    (folder := tmp_path / "memory").mkdir()
    (folder / "MEMORY.md").write_text(f"- {event} to A\n- [2026-12-19] {event} to B\n")
    (folder / "topic.md").write_text(f"---\nname: topic\ndate: 2026-12-19\n---\n{event} to C\n")
    m.import_from(folder)
    assert [(x.kind, "kind" in x.fixed) for x in m.list()] == [
        (kind, False) for kind in ("knowledge", "episode", "knowledge")
    ]


def test_export_takes_the_filters_of_list_and_without_any_writes_everything(m, load, tmp_path):
    _, gone, _ = load({"text": "A", "project": "shop", "tags": ["x"]}, {"text": "B", "project": "shop"}, "C")
    m.forget(gone.id)
    for flags, texts in (("", "ABC"), ("--project shop", "AB"), ("--project shop --active", "A"), ("--tag x", "A")):
        assert run("export", tmp_path / "out.jsonl", *flags.split()).returncode == 0
        assert [json.loads(line)["text"] for line in (tmp_path / "out.jsonl").read_text().splitlines()] == list(texts)
