"""Finding things in the report, and coming back to them."""

import pytest

pytestmark = pytest.mark.browser
NARROW = {"viewport": {"width": 380, "height": 700}}
IN_SIGHT = "node => { const {top} = node.getBoundingClientRect(); return top >= 0 && top < innerHeight }"


@pytest.fixture
def long_run(m, load):
    """A maintenance of 160 expiries and one promotion."""
    old = {"kind": "episode", "date": "2026-01-02"}
    load(*(old | {"text": f"Build {n} failed"} for n in range(160)), old | {"text": "A new key helped", "refs": 5})
    return m.maintain().run


def test_back_and_reload_bring_the_filters_back(m, load, open_report):
    shop = {"project": "example.com/shop"}
    old, new, _ = load(shop | {"text": "CI runs on Node 20"}, shop | {"text": "CI runs on Node 22"}, "Node is global")
    m.review(accept=[change.id for change in m.maintain().proposals])
    page = open_report("memories")
    page.select_option("[name=project]", "example.com/shop")
    page.fill("[type=search]", "node")
    page.click(".relative.source")
    page.wait_for_selector(f".detail > .meta:has-text('{old.id}')")
    for step in (page.go_back, page.reload):
        step()
        page.wait_for_selector(f".detail > .meta:has-text('{new.id}')")
        filters = [page.input_value(f"[name={name}]") for name in ("project", "query", "status")]
        assert (filters, page.locator(".row").count()) == (["example.com/shop", "node", "active"], 1)


def test_an_unknown_id_shows_no_other_record(load, open_report):
    load("Port 80 is open")
    for address in ("memories/f00d?order=x&status=__proto__", "runs/f00d?at=9&op=constructor"):
        page = open_report(address)
        assert "with the id f00d" in page.inner_text(".detail")
        assert page.locator(".detail .text, [aria-selected=true]").count() == 0


@pytest.mark.parametrize("window", [{}, NARROW])
def test_a_long_run_keeps_its_place_and_the_focus(window, long_run, open_report):
    page = open_report(f"runs/{long_run}", **window)
    for _ in range(2):
        page.press(".more:visible", "Enter")
    assert page.get_attribute(":focus", "data-place") == "100"
    page.click("[data-place='140'] a")
    page.wait_for_selector(".detail > .text")
    page.go_back()
    assert page.wait_for_selector("[data-place='140']").evaluate(IN_SIGHT)
    page.click("text=Show earlier")
    assert page.get_attribute(":focus", "data-place") == "99"
    page.locator("[data-place='60']").evaluate("node => node.scrollIntoView()")
    page.wait_for_url("**at=60")


def test_a_long_run_is_filtered_by_type(long_run, open_report):
    page = open_report(f"runs/{long_run}")
    page.click(".switch >> text=promote 1")
    page.reload()
    assert page.locator(".change .badge").all_inner_texts() == ["promote"]
    page.click(".before a")
    assert page.inner_text(".detail > .meta .badge") == "promoted"


def test_a_search_tells_of_matches_in_the_archive(m, load, open_report):
    m.forget(load("Port 80 is open", "The cache is warm")[0].id)
    page = open_report("memories?query=port", **NARROW)
    assert "Only memories in the archive match" in page.inner_text(".side")
    page.click("text=Show 1 in the archive")
    assert page.locator(".row > .clip").all_inner_texts() == ["Port 80 is open"]


def test_japanese_needs_no_spaces(load, open_report):
    load("請求書の締め日は毎月25日。", "請求の書式は、締めた日に決める。", "経費精算期限を守る。")
    page = open_report("memories")
    for query, marked in (("請求書締め日", ["請求書", "締め日"]), ("経費の精算の期限", ["経費", "精算", "期限"])):
        page.fill("[type=search]", query)
        assert page.locator(".row > .clip mark").all_inner_texts() == marked


@pytest.mark.parametrize("window", [{}, NARROW])
def test_a_match_deep_in_a_memory_is_shown_and_scrolled_to(window, load, open_report):
    load("Notes on the ﬁrst café…\n" + "The worker is fine.\n" * 300 + "The worker needs a heartbeat.")
    page = open_report("memories?query=worker+heartbeat", **window)
    assert "needs a heartbeat" in page.inner_text(".row .passage")
    page.click(".row")
    if window:  # with no list beside it, a memory opens at its top
        assert page.locator(".detail > .meta").evaluate(IN_SIGHT)
        page.click("text=Go to the match")
    assert page.locator(".detail .text mark:text-is('heartbeat')").evaluate(IN_SIGHT)


def test_a_narrow_window_goes_back_to_its_list_and_tells_projects_apart(load, open_report):
    load(*({"text": f"Deploy the {end}", "project": f"example.com/{'billing-' * 8}{end}"} for end in "ab"))
    page = open_report(**NARROW)
    assert page.is_visible("text=A copy, made 2026-12-20")
    page.click("nav >> text=Memories")
    page.click(".row >> nth=1")
    assert not page.is_visible(".list")
    page.go_back()
    assert "Deploy the a" in page.wait_for_selector(".list:focus [aria-selected=true]").inner_text()
    end_shows = "n => n.firstChild.getBoundingClientRect().right <= n.getBoundingClientRect().right + 1"
    assert [(name.inner_text()[-1], name.evaluate(end_shows)) for name in page.locator(".project").all()] == [
        ("b", True),
        ("a", True),
    ]
    page.go_back()
    page.wait_for_selector(".overview")


def test_a_match_in_the_title_comes_first_and_opens_at_the_top(load, open_report):
    body = "The worker is fine.\n\n" * 100 + "It has a heartbeat."
    load({"title": "Heartbeat rules", "text": body, "date": "2026-01-01"}, {"title": "Workers", "text": f"{body}!"})
    page = open_report("memories?query=heartbeat")
    assert [row[:7] for row in page.locator(".row > .clip").all_inner_texts()] == ["Heartbe", "Workers"]
    assert page.locator(".detail > h2").evaluate(IN_SIGHT)


def test_the_project_covers_every_view_and_outlasts_links(m, load, open_report):
    (shared,) = load({"title": "Tooling", "text": "Use pnpm"})
    load({"text": "The site is static", "project": "example.com/site"})
    (own,) = load({"text": "Install as in [[tooling]]", "project": "example.com/shop"})
    page = open_report()
    page.select_option("[name=project]", "example.com/shop")
    assert page.inner_text(".total b") == "1"
    page.click("nav >> text=Runs")
    page.wait_for_selector(".change")
    assert page.locator(".row b").all_inner_texts() == ["r3 import"]
    page.click(".card a")
    page.wait_for_selector(f".detail > .meta:has-text('{own.id}')")
    page.click(".markdown a")
    page.wait_for_selector(f".detail > .meta:has-text('{shared.id}')")
    assert (page.input_value("[name=project]"), page.locator(".row").count()) == ("example.com/shop", 1)


def test_theme_and_language_are_remembered(open_report):
    page = open_report(color_scheme="light")
    page.click(".theme")
    page.click(".language")
    page.reload()
    assert (page.get_attribute("html", "data-theme"), page.inner_text("nav a")) == ("dark", "概要")
