import datetime
import json
import shutil

import pytest

from exomemory import Exomemory
from tests.fixtures.scenarios import STORY
from tests.standin import encodes, failure, indifferent, merges, rewrites
from tests.support import markdown, shared_data, write_jsonl

SLOW_BUILD = [
    {"text": text, "kind": "episode"}
    for text in (
        "The build is slow on the main branch",
        "Slow build again on the main branch",
        "Build still slow on main",
    )
]


def ops(changes):
    return [change.op for change in changes]


def episode(text, date, **fields):
    return {"text": text, "kind": "episode", "date": date, **fields}


@pytest.fixture
def mixed(load):
    return load(
        episode("Tried another chart library", "2026-08-01"),
        episode("Uploads failed until the proxy limit was raised", "2026-06-01", refs=3, last_ref="2026-07-01"),
        episode(STORY, "2026-10-01"),
        "The staging database is reset weekly.",
        "The staging database is reset weekly. Seeds come from demo.sql.",
    )


def test_a_dry_run_shows_the_plan_that_a_real_run_makes_and_undo_reverses(m, home, mixed):
    before, stamp = markdown(home), (home / ".last_maintenance").read_bytes()
    preview = m.maintain(dry_run=True)
    assert (markdown(home), preview.run, (home / ".last_maintenance").read_bytes()) == (before, None, stamp)
    report = m.maintain()
    assert report.changes == preview.changes
    assert ops(report.changes) == ["promote", "expire", "merge", "shorten"]
    assert all(change.reason for change in report.changes)
    assert {memory.text for memory in mixed} <= {memory.text for memory in m.list(archived=True)}
    after = markdown(home)
    second = m.maintain()
    assert (second.changes, second.run, markdown(home)) == ([], None, after)
    m.undo()
    assert markdown(home) == before


def test_the_rules_shorten_to_three_verbatim_sentences_and_the_original_stays_searchable(m, load):
    load(episode(STORY, "2026-10-01"))
    m.maintain()
    (short,) = m.list()
    bullets = short.text.split("\n")
    assert len(bullets) == 3
    assert all(bullet.removeprefix("- ") in STORY for bullet in bullets)
    assert "90 ms" in short.text
    assert [hit.memory.id for hit in m.recall("everyone went home late")] == [short.id]


@pytest.mark.parametrize(
    ("fields", "expires"),
    [
        ({"date": "2026-09-21"}, False),
        ({"date": "2026-09-20"}, True),
        ({"date": "2026-01-01", "refs": 1, "last_ref": "2026-12-01"}, False),
        ({"date": "2026-01-01", "pinned": True}, False),
        ({"date": "2026-01-01", "kind": "decision"}, False),
    ],
)
def test_only_an_unused_unpinned_episode_expires(m, home, load, fields, expires):
    (saved,) = load({"text": "Something happened", "kind": "episode", **fields})
    m.maintain()
    assert m.show(saved.id).status == ("expired" if expires else "active")
    assert (home / "archive" / "2026-12.md").exists() == expires


def test_thresholds_come_from_the_config(m, home, load):
    load(episode("Ten days ago", "2026-12-10"), episode("Used once", "2026-12-19", refs=1))
    (home / "config.toml").write_text("expire_days = 5\npromote_refs = 1")
    assert ops(m.maintain().changes) == ["promote", "expire"]


def test_recalls_count_once_a_day_and_promote_once(m, load, monkeypatch):
    (saved,) = load(episode("The flaky test was a clock issue", "2026-12-20"))
    for _ in range(3):
        m.recall("flaky clock")
        m.list()
    assert (m.show(saved.id).refs, m.maintain().changes) == (1, [])
    for day in ("21", "22"):
        monkeypatch.setenv("EXOMEMORY_NOW", f"2026-12-{day}")
        m.recall("flaky clock")
    m.maintain()
    m.maintain()
    assert [(rule.kind, rule.text, rule.date) for rule in m.list()] == [("knowledge", saved.text, saved.date)]


@pytest.mark.parametrize(
    "reply",
    [
        "Happy to help! Which notes do you mean?",
        "",
        '{"duplicates": [{"ids": ["Happy to',
        {"duplicates": [{"ids": ["nope", "nada"], "text": "Happy to help", "reason": "same"}], "updates": []},
    ],
)
def test_a_useless_reply_changes_nothing_and_is_explained(m, home, claude, load, reply):
    load(*SLOW_BUILD)
    before, claude.default = markdown(home), reply
    report = m.maintain()
    assert (markdown(home), report.changes, claude.calls) == (before, [], 1)
    assert report.warnings[0].code in ("invalid_reply", "verdict_refused")
    assert report.pending == 1
    assert not any(b"Happy to" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_merge_that_drops_a_value_is_refused_and_a_good_one_keeps_the_originals(m, claude, load):
    sources = load("Upload limit is 25 MB", "Uploads time out after 40 s")
    claude.script = [merges("Uploads have limits"), merges("Upload limit is 25 MB, and uploads time out after 40 s")]
    (refused,) = m.maintain().rejected
    assert "25 MB" in refused.reason
    assert "40 s" in refused.reason
    assert m.list() == sources
    (merge,) = m.maintain().changes
    assert [(m.show(old.id).text, m.show(old.id).replaced_by) for old in sources] == [
        (old.text, merge.result) for old in sources
    ]
    assert (m.maintain().changes, claude.calls) == ([], 3)


def test_retiring_most_of_a_store_needs_consent(m, claude, load):
    load(
        {"text": "Always check the deploy limit first", "kind": "preference", "date": "2026-01-01"},
        *({"text": f"The deploy limit is {number} jobs", "date": f"2026-02-{number:02}"} for number in range(1, 20)),
    )

    def newest_wins(data):
        ids = [[each["id"] for each in group] for group in data["groups"]]
        return {"duplicates": [], "updates": [{"outdated": g[:-1], "current": g[-1], "reason": "newer"} for g in ids]}

    claude.default = newest_wins
    report = m.maintain()
    assert (report.changes, len(m.list())) == ([], 20)
    assert report.proposals
    assert claude.calls == report.calls > 0


def test_a_rewrite_that_invents_a_value_is_refused(m, claude, load):
    (saved,) = load(episode("The export timed out at 30 s", "2026-12-01", refs=3))
    claude.script = [rewrites("Exports time out at 45 s", title="Exports")]
    report = m.maintain()
    assert (ops(report.rejected), m.list(), report.pending, claude.calls) == (["promote"], [saved], 1, 1)


def test_when_the_api_fails_the_fallback_works_and_the_rest_stays_pending(m, claude, load, mixed):
    load("Webhooks are signed with HMAC-SHA256.", "Every webhook carries an HMAC-SHA256 signature.")
    claude.default = failure(401)
    report = m.maintain()
    assert {change.judged_by for change in report.changes} == {"rules"}
    assert ([notice.code for notice in report.warnings], claude.calls) == (["bad_api_key"], 1)
    assert report.pending


def test_claude_judges_again_without_overriding_the_user_or_hastening_expiry(m, home, claude, tmp_path):
    with Exomemory(judge="rules") as offline:
        lasting = offline.remember("Thumbnails are 320 px wide").memory
        offline.remember("鍵は四半期ごとに交換する", importance=2)
        by_hand = offline.remember("Backups go to a second region").memory
    path = home / "semantic" / "frameworks.md"
    old = f"id: {by_hand.id} | importance: {by_hand.importance}"
    path.write_text(path.read_text().replace(old, f"id: {by_hand.id} | importance: 1"))
    claude.script = [encodes(kind="episode", importance=9, everywhere=True)]
    assert ops(m.maintain().changes) == ["reclassify"] * 3
    assert [(memory.importance, memory.judged_by) for memory in m.list()] == [
        (9, "claude"),
        (2, "claude"),
        (1, "claude"),
    ]
    assert m.show(lasting.id).kind == lasting.kind != "episode"
    assert (m.maintain().changes, claude.calls) == ([], 1)


def test_a_distinct_group_is_not_paid_for_again_until_it_changes(m, claude, load):
    first, _ = load("The EU cluster has 4 nodes", "The US cluster has 6 nodes")
    m.maintain()
    load("鍵は四半期ごとに交換する")
    assert (m.maintain().pending, claude.calls) == (0, 1)
    m.edit(first.id, "The EU cluster has 5 nodes")
    m.maintain()
    assert claude.calls == 2


def test_applying_a_dry_run_costs_no_second_call(m, claude, load):
    load("Webhooks are signed with HMAC-SHA256.", "Every webhook carries an HMAC-SHA256 signature.")
    claude.script = [merges("Webhooks are signed with HMAC-SHA256.")]
    preview, report = m.maintain(dry_run=True), m.maintain()
    assert (ops(report.changes), report.changes, report.calls, claude.calls) == (["merge"], preview.changes, 0, 2)


def test_changes_made_while_the_model_answers_survive(m, home, claude, load):
    load("Webhooks are signed with HMAC-SHA256.", "Every webhook carries an HMAC-SHA256 signature.")

    def meddle(data):
        with Exomemory(judge="rules") as other:
            other.remember("Added meanwhile")
        path = home / "semantic" / "frameworks.md"
        path.write_text(path.read_text() + "\n" * 2 + "## Typed\nby hand\n")
        path.write_text(path.read_text().replace("\nEvery webhook carries", "\nNot every webhook carries"))
        return merges("Webhooks are signed with HMAC-SHA256.")(data)

    claude.script = [meddle]
    report = m.maintain()
    assert ("merge" not in ops(report.changes), len(m.list()), claude.calls) == (True, 4, 2)
    assert "changed in the meantime" in report.rejected[0].reason


def test_the_model_sees_each_memorys_own_date(m, claude, load, monkeypatch):
    outage = episode("The outage was yesterday", "2026-03-10", refs=3)
    load(outage, episode("来週リリース予定", "2026-03-10", refs=3))
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-06-01")
    claude.script = [rewrites("The outage was on 2026-05-31", title="Outage")]
    claude.default = indifferent
    assert m.maintain().changes == []
    assert [each["date"] for each in claude.data(0)["memories"]] == ["2026-03-10"] * 2
    assert (m.recall("outage")[0].memory.date, claude.calls) == (datetime.date(2026, 3, 10), 1)


def test_nothing_is_merged_across_projects(m, claude, load):
    load(*({"text": "The dev port is 4000", "project": name} for name in ("one", "two", None)))
    assert (m.maintain().changes, claude.calls) == ([], 0)


def test_an_original_store_takes_real_notes_and_comes_back_whole(m, home, tmp_path):
    shutil.copytree(shared_data("v1-store"), home, copy_function=shutil.copyfile)
    for folder in (home, *(path for path in home.iterdir() if path.is_dir())):
        folder.chmod(0o700)
    original = markdown(home)
    assert (len(m.list(archived=True)), markdown(home)) == (30, original)
    lines = shared_data("kinds.jsonl").read_text(encoding="utf-8").splitlines()
    assert (
        m.import_from(write_jsonl(tmp_path / "in.jsonl", [{"text": json.loads(x)["text"]} for x in lines])).added == 200
    )
    assert {"promote", "expire", "index"} <= set(ops(m.maintain().changes))
    assert m.maintain().changes == []
    m.undo()
    m.undo()
    assert markdown(home) == original


def test_a_question_is_dropped_after_three_refused_answers(m, claude, load):
    load("Upload limit is 25 MB", "Uploads time out after 40 s")
    claude.default = merges("Uploads have limits")
    assert [m.maintain().calls for _ in range(5)] == [1, 1, 1, 0, 0]
