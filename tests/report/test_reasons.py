"""The product's own reasons, in Japanese."""

import re

import pytest

from exomemory.reasons import because, remarked
from exomemory.report.data import japanese
from tests import standin

QUOTED_OR_NAMED = re.compile(r"“[^”]*”|\b[0-9a-f]{10}\b|[A-Z_]+\.md")


def untranslated(reasons):
    return [reason for reason in reasons if re.search("[a-z]{2}", QUOTED_OR_NAMED.sub("", japanese(reason)))]


def test_every_reason_of_an_ordinary_maintenance_has_japanese(m, load, home, request):
    episode = {"kind": "episode", "date": "2026-10-01"}
    *_, last = load(
        episode | {"text": "The disk filled up", "date": "2026-01-02"},
        episode | {"text": "A new key ended the outage", "refs": 5},
        episode | {"text": "The queue stalled. " + "We looked at it again and again, and talked it over. " * 12},
        {"text": "Deploys are frozen", "expires": "2026-11-30"},
        {"text": "CI runs on Node 20", "date": "2026-01-01"},
        {"text": "CI runs on Node 22", "date": "2026-05-01"},
        {"text": "Uploads stop at 25 MB.", "pinned": True},
        "Uploads stop at 25 MB. They resume by themselves.",
        "The cache is warm",
    )
    m.remember("Logs are kept for a week")
    for act in (m.pin, m.forget, m.restore):
        act(last.id)
    (home / "MEMORY.md").write_text("", encoding="utf-8")
    proposals = m.maintain().proposals
    m.review(accept=[change.id for change in proposals])
    m.undo()
    claude = request.getfixturevalue("claude")
    shortens = standin.rewrites("The queue stalled.", title="")
    claude.default = lambda data: (shortens if "memories" in data else standin.indifferent)(data)
    proposals += m.maintain().proposals
    changes = [*proposals, *(change for run in m.history() for change in run.changes)]
    assert {change.op for change in changes} >= {"expire", "promote", "merge", "supersede", "shorten", "reclassify"}
    assert untranslated(change.reason for change in changes) == []


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("exact repeat", "exact repeat"),  # as a judge may put it, or an earlier release recorded it
        (remarked("same (roughly)", because("is_pinned", id="ab12")), "same (roughly)（ab12 はピン留めされています）"),
        (
            remarked("x", because("drops", words=because("and_more", items="“f(a) ({0})”", count=2))),
            "x（“f(a) ({0})” ほか 2 件 が抜け落ちます）",
        ),
        (
            because("undid_change", run="r3", reason=because("accepted", reason=because("exact_repeat"))),
            "r3 を取り消し: ユーザーが承認: まったく同じ内容です",
        ),
        (because("newer_note_replaces", title="exact repeat"), "新しいメモに置き換わります: exact repeat"),
    ],
)
def test_only_the_products_own_words_are_translated(reason, expected):
    assert japanese(reason) == expected
