import json

import pytest

from tests.standin import confirms, encodes, failure, merges, rewrites
from tests.support import write_jsonl

WEBHOOKS = ["Webhooks are signed with HMAC-SHA256.", "Every webhook carries an HMAC-SHA256 signature."]
STORY = (
    "Login was slow all afternoon. We blamed the network and restarted the proxy, which did nothing. Then we saw that "
    "the sessions table had grown very large. We deleted the expired rows and login was fine again. Nobody has set up "
    "a clean-up job yet, so it may well come back."
)


def newer_wins(data):
    old, new = data["groups"][0]
    return {"duplicates": [], "updates": [{"outdated": [old["id"]], "current": new["id"], "reason": "FIRST REASON"}]}


POOL = [{"text": f"The worker pool size is {size}", "date": f"2026-0{size}-01"} for size in (4, 8)]
EPISODE = {"text": STORY, "kind": "episode", "date": "2026-10-01"}
SHORT = rewrites("- Login was slow because the sessions table had grown very large.", title="")
CHANGES = {
    "merge": (WEBHOOKS, merges(WEBHOOKS[0])),
    "supersede": (POOL, newer_wins),
    "promote": ([EPISODE | {"refs": 3}], SHORT),
    "shorten": ([EPISODE], SHORT),
}


@pytest.mark.parametrize("op", CHANGES)
@pytest.mark.parametrize(
    ("second", "applied"),
    [(confirms(), True), (confirms(False), False), ({"checks": []}, False), (failure(400), False)],
)
def test_only_a_yes_is_applied_and_anything_else_is_proposed(m, claude, load, op, second, applied):
    records, first = CHANGES[op]
    before = load(*records)
    claude.script = [first, second]
    report = m.maintain()
    assert [change.op for change in (report.changes if applied else report.proposals)] == [op]
    assert (m.list() != before, "FIRST REASON" in json.dumps(claude.data(1))) == (applied, False)
    assert (m.maintain().changes, claude.calls) == ([], 2)


@pytest.mark.parametrize(("holds", "action"), [(True, "replaced"), (False, "added")])
def test_a_replacement_found_while_remembering_is_read_twice(m, claude, load, holds, action):
    load({"text": "The user is allergic to peanuts", "date": "2026-01-05"})
    claude.script = [encodes(relation="replaces"), confirms(holds)]
    assert (m.remember("The user likes food with no peanuts").action, claude.calls) == (action, 2)
    assert (len(m.list()), len(m.review().proposals)) == ((1, 0) if holds else (2, 1))


def test_no_model_replaces_a_vital_memory_unasked(m, claude, load):
    load(POOL[0] | {"importance": 9}, POOL[1])
    claude.script = [newer_wins]
    report = m.maintain()
    assert (report.changes, "importance 9" in report.proposals[0].reason) == ([], True)


def test_exact_repeats_and_the_users_own_word_need_none(m, claude, load):
    (old,) = load("CI runs on Node 20")
    assert m.remember("CI runs on Node 22", replaces=old.id).action == "replaced"
    assert (m.remember("CI runs on Node 22.").action, claude.calls) == ("duplicate", 1)


@pytest.mark.parametrize(
    ("text", "fields", "outcome"),
    [
        ("Deploys are frozen until 2027-01-10", {}, "set"),
        ("デプロイは1月10日まで凍結", {}, "set"),
        ("Deploys are frozen until 2028-01-10", {}, "refused"),
        ("Deploys are frozen for now", {}, "refused"),
        ("Deploys are frozen until 2027-01-10", {"kind": "preference"}, "proposed"),
        ("Deploys are frozen until 2027-01-10", {"importance": 9}, "proposed"),
        ("Deploys are frozen until 2026-09-30", {"expires": "2026-09-30"}, "proposed"),
    ],
)
@pytest.mark.parametrize("way", ["remember", "import", "maintain"])
def test_a_judge_sets_only_an_end_date_that_the_note_gives(m, claude, load, tmp_path, way, text, fields, outcome):
    claude.script = [encodes(**{"expires": "2027-01-10"} | fields)]
    if way == "remember":
        m.remember(text)
    else:
        record = {"text": text} | ({"judged_by": "rules"} if way == "maintain" else {})
        m.import_from(write_jsonl(tmp_path / "in.jsonl", [record]))
        m.maintain()
    (memory,) = m.list()
    assert (memory.expires is not None, claude.calls) == ((True, 2) if outcome == "set" else (False, 1))
    assert len(m.review().proposals) == (outcome == "proposed")
    m.undo()
    assert [each.expires for each in m.list()] == [None] * (way == "maintain")
