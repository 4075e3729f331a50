"""The product's own reasons, in Japanese."""

import re
import tomllib

import pytest

from exomemory.report.reasons import japanese
from tests import standin
from tests.support import ROOT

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
    ("english", "expected"),
    [
        ("it adds detail (a lot)", "it adds detail (a lot)"),
        ("same (roughly) (ab12 is pinned)", "same (roughly)（ab12 はピン留めされています）"),
        ("x (it drops “f(a) ({0})” and 2 more)", "x（“f(a) ({0})” ほか 2 件 が抜け落ちます）"),
        ("undid r3: accepted by the user: exact repeat", "r3 を取り消し: ユーザーが承認: まったく同じ内容です"),
        ("a newer note replaces it: exact repeat", "新しいメモに置き換わります: exact repeat"),
    ],
)
def test_only_the_products_own_words_are_translated(english, expected):
    assert japanese(english) == expected


def test_no_translation_loses_a_value():
    table = tomllib.loads((ROOT / "exomemory/report/reasons.toml").read_text(encoding="utf-8"))
    for english, translation in table.items():
        assert sorted(re.findall(r"\{\w+\}", english)) == sorted(re.findall(r"\{\w+\}", translation))
        assert japanese(re.sub(r"\{([a-z]+)\d?\}", _example, english)) == re.sub(
            r"\{([a-z]+)\d?\}", _example, translation
        )


def _example(place):
    return {"n": "7", "quotes": "“x”"}.get(place[1], "x")
