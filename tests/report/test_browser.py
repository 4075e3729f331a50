"""The report in headless Chromium."""

import pytest

from exomemory.report.data import collect
from tests import standin

pytestmark = pytest.mark.browser
HOSTILE = '</script><img src="x.png" onerror="document.title=1"><b>{0} $& __proto__</b>'


def rows(page):
    page.wait_for_selector(".list", state="attached")
    return page.locator(".row > .clip").all_inner_texts()


def test_an_empty_store_says_so_in_every_view(open_report):
    for address, words in (("", "No memories yet"), ("memories/%", "No memories yet"), ("runs/r9", "No runs yet")):
        assert words in open_report(address).inner_text("main")


def test_search_ignores_width_case_and_accents_and_filters_combine(m, load, open_report):
    decision = {"text": "新しいAPIを公開する", "kind": "decision", "tags": ["release"]}
    *_, gone = load("サーバーを再起動した", decision, "Façade for the API (v2)", "The old API")
    m.forget(gone.id)
    page = open_report("memories")
    for query, found in (("ｻｰﾊﾞｰ", 1), ("サーハー", 0), ("facade (", 1), ("ＡＰＩ", 2)):
        page.fill("[type=search]", query)
        assert len(rows(page)) == found
    assert page.locator(".row mark").all_inner_texts() == ["API", "API"]
    page.select_option("[name=status]", "")
    assert len(rows(page)) == 3
    page.select_option("[name=tag]", "release")
    assert rows(page) == [decision["text"]]
    page.select_option("[name=kind]", "knowledge")
    assert "No memory matches" in page.inner_text(".detail")
    page.click("text=Clear")
    assert len(rows(page)) == 3


def test_the_keyboard_alone_reaches_a_memory_and_comes_back(load, open_report):
    load("Port 80 is open", "Port 443 is open", "The cache is warm")
    page = open_report(viewport={"width": 360, "height": 700})
    for key in ("/", *"port", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text(".detail:focus .text") == "Port 80 is open"
    assert not page.is_visible(".list")
    page.keyboard.press("Escape")
    assert page.is_visible(".list:focus")


def test_a_replacement_shows_its_changed_word_and_leads_to_its_lineage(m, load, open_report):
    (old,) = load("CI runs on Node 20")
    new = m.remember("CI runs on Node 22", replaces=old.id).memory
    page = open_report("runs")
    assert (page.inner_text(".before del"), page.inner_text(".after ins")) == ("20", "22")
    assert page.inner_text(".reason") == m.history()[0].changes[0].reason
    page.click(".before a")
    page.wait_for_selector(".lineage")
    assert page.locator(".relative > .clip").all_inner_texts() == [new.text, old.text]
    page.go_back()
    page.wait_for_selector(".change")


def test_a_merge_shows_what_no_longer_appears_and_what_it_cost(m, load, claude, open_report):
    load("請求書の締め日は毎月25日。", "請求書の締め日は毎月25日、たぶん翌月10日に送付する。")
    claude.script = [standin.merges("請求書の締め日は毎月25日、翌月10日に送付する。")]
    assert m.consolidate(apply=True).changes
    page = open_report("runs")
    assert page.locator(".card del").all_inner_texts() == ["たぶん"]
    assert page.get_attribute(".card .text", "lang") == "ja"
    page.click("nav >> text=Overview")
    assert "$0.0004" in page.inner_text(".figures")


def test_a_bar_of_the_timeline_opens_its_memories(load, open_report):
    load({"text": "The disk filled up", "kind": "episode", "date": "2026-09-25"}, "The cache is warm")
    page = open_report()
    assert "in 5 d" in page.inner_text(".lines")
    page.focus(".bar[aria-current]")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("figcaption") == "2026-12-21 – 2026-12-27: 1 will expire"
    page.keyboard.press("Enter")
    assert rows(page) == ["The disk filled up"]


@pytest.mark.parametrize("width", [360, 1280])
def test_hostile_text_stays_text_and_inside_the_window(width, m, load, open_report):
    fields = dict.fromkeys(("title", "source", "project"), HOSTILE) | {"tags": [HOSTILE], "kind": "episode"}
    (old,) = load(fields | {"text": f"{HOSTILE} \u202e {'wide' * 5000}"})
    new = m.remember(f"{HOSTILE} {'語 ' * 20_000}", replaces=old.id, kind="episode").memory
    for address in ("", f"memories/{old.id}", f"memories/{new.id}", "runs/r2"):
        page = open_report(address, viewport={"width": width, "height": 700})
        assert "</script><img" in page.inner_text("main")
        assert "\u202e" not in page.inner_text("main")
        assert (page.title(), page.locator("img").count()) == ("exomemory", 0)
        assert page.evaluate(
            "[...document.querySelectorAll('main, .detail')].every(e => e.scrollWidth <= e.clientWidth)"
        )


def test_theme_and_language_follow_the_browser_and_can_be_switched(open_report):
    page = open_report(color_scheme="dark", locale="ja-JP")
    red = "+getComputedStyle(document.body).backgroundColor.match(/\\d+/)"
    assert (page.evaluate(red) < 64, page.inner_text("nav a")) == (True, "概要")
    page.click(".theme")
    page.click(".language")
    assert (page.evaluate(red) > 192, page.inner_text("nav a")) == (True, "Overview")


def test_ten_thousand_memories_are_all_reachable_and_few_are_drawn(m, load, open_report):
    load("Note")
    with m._operation() as work:
        data = collect(work)
    data["memories"] = [data["memories"][0] | {"id": f"n{n}", "text": f"Note {n}."} for n in range(10_000)]
    data["runs"][0]["added"] = [memory["id"] for memory in data["memories"]]
    page = open_report("memories", data)
    page.keyboard.press("End")
    assert page.inner_text(".detail .text") == rows(page)[-1] == "Note 0."
    assert len(rows(page)) < 50
    page.fill("[type=search]", " 4321.")
    assert rows(page) == ["Note 4321."]
    page.click("nav >> text=Runs")
    page.click(".more:visible")
    assert page.locator(".card").count() == 100
