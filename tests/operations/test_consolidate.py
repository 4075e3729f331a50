import json
import shutil

import pytest

from exomemory import Exomemory, ExomemoryError, InputError
from tests.standin import merges
from tests.support import markdown, shared_data, write_jsonl

WEBHOOKS = ["Webhooks are signed with HMAC-SHA256.", "Every webhook carries an HMAC-SHA256 signature."]
RULES = "# Rules\r\n\r\n## Style\r\n- Use tabs.\r\n- Keep lines short\r\n- Use tabs\r\n\r\n## Go\r\n- Use tabs\r\n"


def records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def rules(tmp_path):
    path = tmp_path / "CLAUDE.md"
    path.write_bytes(RULES.encode())
    return path


@pytest.fixture
def notes(tmp_path):
    texts = [WEBHOOKS[0], "鍵は四半期ごとに交換する", WEBHOOKS[1]]
    return write_jsonl(tmp_path / "notes.jsonl", [{"text": text, "source": f"s{n}"} for n, text in enumerate(texts)])


def test_a_preview_touches_nothing_and_needs_no_store(m, home, rules):
    (change,) = m.consolidate(rules).changes
    assert (change.reason, rules.read_bytes(), home.exists()) == ("exact repeat", RULES.encode(), False)


def test_apply_changes_only_the_repeat_and_can_be_undone(m, home, rules):
    assert m.consolidate(rules, apply=True).run
    assert rules.read_bytes() == RULES.replace("short\r\n- Use tabs\r\n", "short\r\n").encode()
    assert (m.consolidate(rules, apply=True).changes, markdown(home)) == ([], {})
    m.undo()
    assert rules.read_bytes() == RULES.encode()


def test_undo_leaves_a_file_that_was_edited_since(m, rules):
    m.consolidate(rules, apply=True)
    rules.write_bytes(edited := rules.read_bytes() + b"- Typed later\r\n")
    assert "conflict" in m.undo().rejected[0].reason
    assert rules.read_bytes() == edited


def test_out_keeps_order_and_sources_and_a_preview_pays_for_it(m, claude, notes, tmp_path):
    claude.script = [merges("Webhooks carry an HMAC-SHA256 signature.")]
    before = notes.read_bytes()
    m.consolidate(notes)
    m.consolidate(notes, out=tmp_path / "out.jsonl")
    assert [(record["text"], record["source"]) for record in records(tmp_path / "out.jsonl")] == [
        ("Webhooks carry an HMAC-SHA256 signature.", "s0"),
        ("鍵は四半期ごとに交換する", "s1"),
    ]
    assert notes.read_bytes() == before
    m.consolidate(notes, apply=True)
    assert (notes.read_bytes(), claude.calls) == ((tmp_path / "out.jsonl").read_bytes(), 2)


def test_a_distinct_group_is_paid_for_once(m, claude, notes):
    for _ in range(2):
        assert m.consolidate(notes).changes == []
    assert claude.calls == 1


def test_a_file_edited_while_it_is_judged_is_not_overwritten(m, claude, notes):
    def meddle(data):
        notes.write_text('{"text": "Typed meanwhile"}\n')
        return merges(WEBHOOKS[0])(data)

    claude.script = [meddle]
    with pytest.raises(ExomemoryError, match="changed while"):
        m.consolidate(notes, apply=True)
    assert (records(notes), claude.calls) == ([{"text": "Typed meanwhile"}], 2)


def test_out_never_overwrites_the_input(m, rules):
    for out in (rules, rules.parent):
        with pytest.raises(InputError, match="choose a path outside"):
            m.consolidate(rules, out=out)
    assert rules.read_bytes() == RULES.encode()


def test_a_broken_record_is_reported_and_the_rest_goes_on(m, tmp_path):
    path = tmp_path / "notes.jsonl"
    path.write_text('{"text": "Same"}\n{"text": \n{"text": "Same"}\n')
    report = m.consolidate(path, out=tmp_path / "out.jsonl")
    assert "notes.jsonl:2" in report.warnings[0].message
    assert records(tmp_path / "out.jsonl") == [{"text": "Same"}]
    m.consolidate(path, apply=True)
    assert path.read_text() == '{"text": "Same"}\n{"text": \n'


def test_out_holds_no_secret(m, tmp_path):
    token = "ghp_" + "a1B2" * 9
    path = tmp_path / "note.md"
    path.write_text(f"---\nname: deploy\ntoken: {token}\n---\nDeploy with {token}\n")
    report = m.consolidate(path, out=tmp_path / "out.md")
    assert token not in (tmp_path / "out.md").read_text()
    assert "secret_masked" in [notice.code for notice in report.warnings]


def test_another_store_is_read_without_a_trace_and_changed_in_its_own_history(m, tmp_path):
    with Exomemory(tmp_path / "other") as other:
        other.remember("Tags are signed.", kind="knowledge")
        other.remember("Tags are signed. The key lives in the vault.", kind="knowledge")
    shutil.rmtree(tmp_path / "other" / ".cache")
    before = markdown(tmp_path / "other")
    assert len(m.consolidate(tmp_path / "other", out=tmp_path / "out.jsonl").changes) == 1
    assert (len(records(tmp_path / "out.jsonl")), (tmp_path / "other" / ".cache").exists()) == (1, False)
    assert m.consolidate(tmp_path / "other", apply=True).run is None  # here that id would name another run
    with Exomemory(tmp_path / "other") as other:
        assert len(other.list()) == 1
        other.undo()
    assert markdown(tmp_path / "other") == before


def test_without_claude_no_update_or_distinct_pair_is_merged(m, tmp_path):
    pairs = [pair for pair in records(shared_data("pairs.jsonl")) if pair["relation"] != "duplicate"]
    path = write_jsonl(tmp_path / "pairs.jsonl", [{"text": pair[side]} for pair in pairs for side in "ab"])
    assert m.consolidate(path).changes == []


def test_out_masks_other_fields_and_stays_json(m, tmp_path):
    token = "ghp_" + "a1B2" * 9
    record = {"text": f'Run with TOKEN={token}\nthen "stop"', "auth": {"password": "tr0ub4dor&3x"}, "also": [token]}
    m.consolidate(write_jsonl(tmp_path / "in.jsonl", [record]), out=tmp_path / "out.jsonl")
    (written,) = records(tmp_path / "out.jsonl")
    assert written["text"] == 'Run with TOKEN=[masked:github-token]\nthen "stop"'
    assert written["also"] == ["[masked:github-token]"]
    assert written["auth"]["password"].startswith("[masked:")
