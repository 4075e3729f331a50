import json
from itertools import combinations

import pytest

from exomemory import InputError
from exomemory.operations import host
from tests.standin import indifferent, merges

WEBHOOKS = ["Webhooks are signed with HMAC-SHA256.", "Every webhook carries an HMAC-SHA256 signature."]


def start(m):
    with m._operation() as work:
        return host.start(work)


def submit(m, page, reply):
    with m._operation() as work:
        return host.submit(work, page.ticket, json.dumps(reply(json.loads(page.data))))


def test_the_conversation_merges_through_the_guard(m, load):
    load(*WEBHOOKS)
    report, page = submit(m, start(m)[1], merges("Webhooks are signed."))
    assert (len(report.rejected), page) == (1, None)
    report, page = submit(m, submit(m, start(m)[1], merges(WEBHOOKS[0]))[1], indifferent)
    assert ([change.judged_by for change in report.changes], page, start(m)[1]) == (["host"], None, None)


def test_a_refused_answer_counts_once_while_other_questions_wait(m, claude, load):
    refused = merges("Uploads have limits")
    claude.default = lambda data: refused(data) if "groups" in data else {}
    load("Upload limit is 25 MB", "Uploads time out after 40 s", {"text": "Deploy on Fridays", "importance": None})
    rounds = [start(m) for _ in range(4)]
    assert all(page for _, page in rounds)
    assert [len(report.rejected) for report, _ in rounds] == [1, 1, 1, 0]


def test_pages_are_bounded_end_and_leave_other_projects_out(m, load):
    mine = [{"text": f"Service svc_{n} has {n} replicas", "importance": None} for n in range(70)]
    load(*mine, {"text": "Service svc_1 is theirs", "importance": None, "project": "other"})
    page, pages = start(m)[1], 0
    while page:
        assert page.data.count('"id"') <= 50
        assert "theirs" not in page.data
        page, pages = submit(m, page, indifferent)[1], pages + 1
        assert pages < 30
    assert ({memory.judged_by for memory in m.list()}, start(m)[1]) == ({"host"}, None)


def test_a_late_verdict_about_a_changed_memory_is_skipped(m, load):
    first, _ = load(*WEBHOOKS)
    page = start(m)[1]
    m.edit(first.id, "Webhooks are signed with HMAC-SHA512.")
    assert submit(m, page, merges(WEBHOOKS[0]))[0].changes == []
    assert [notice.code for notice in m.warnings] == ["stale_verdict"]


def test_an_invalid_reply_can_be_sent_again(m, load):
    load(*WEBHOOKS)
    page = start(m)[1]
    with pytest.raises(InputError, match="same ticket"):
        submit(m, page, lambda data: {"verdict": "yes"})
    assert submit(m, submit(m, page, merges(WEBHOOKS[0]))[1], indifferent)[0].changes


@pytest.mark.parametrize(("project", "restarted"), [(None, True), ("other", False)])
def test_maintaining_one_project_does_not_put_off_the_others(m, home, load, monkeypatch, project, restarted):
    load({"text": "A fact", "project": project})
    before = (home / ".last_maintenance").read_text()
    monkeypatch.setenv("EXOMEMORY_NOW", "2027-01-15")
    start(m)
    assert ((home / ".last_maintenance").read_text() != before) == restarted


def test_the_need_for_consent_counts_across_pages(m, load):
    load(
        *(
            {"text": f"Service svc_{n} has {n + k} replicas", "date": f"2026-0{k}-01"}
            for n in range(150)
            for k in (1, 2)
        )
    )

    def newer_wins(data):
        names = [[(each["text"].split()[1], each["id"]) for each in group] for group in data["groups"]]
        pairs = {(a[1], b[1]) for group in names for a, b in combinations(group, 2) if a[0] == b[0]}
        return {
            "duplicates": [],
            "updates": [{"outdated": [a], "current": b, "reason": "newer"} for a, b in sorted(pairs)],
        }

    page = start(m)[1]
    while page:
        page = submit(m, page, newer_wins if page.step == "merge" else indifferent)[1]
    assert 240 <= len(m.list()) < 300
    assert m.review().proposals
