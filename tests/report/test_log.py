"""The report's view of what Claude was given."""

import pytest

from exomemory import config
from exomemory.store import delivery_log
from exomemory.store.delivery_log import Delivery

pytestmark = pytest.mark.browser


def test_the_log_is_charted_by_day_and_each_memory_says_when_it_was_given(m, load, home, open_report):
    old, briefed, _ = load("CI runs on Node 20", "Use pnpm", "The cache is warm")
    for day, moment, ids, about in (
        (16, "start", [old.id], ""),
        (17, "start", [old.id, briefed.id], ""),
        (17, "prompt", [old.id], "why is <b>CI</b> red?"),
        (19, "action", [old.id], "nvm use 18"),
    ):
        delivery_log.append(home, Delivery(f"2026-12-{day}T10:00:00+00:00", "s1", moment, ids, 400, about, tokens=100))
    new = m.remember("CI runs on Node 22", replaces=old.id).memory
    page = open_report("log")
    assert page.locator(".figures b").all_inner_texts() == ["2", "1", "2", "400"]
    bars = page.locator(".bar:has(span)")
    assert [bar.get_attribute("aria-label") for bar in bars.all()] == [
        "2026-12-16: briefing 1",
        "2026-12-17: briefing 1, prompt 1",
        "2026-12-19: call stopped 1",
    ]
    assert page.inner_text(".lines .command code").endswith(f"mute {new.id}")
    bars.nth(1).click()
    page.wait_for_selector("text=nvm use 18", state="detached")
    assert page.locator(".delivery > p").all_inner_texts() == ["why is <b>CI</b> red?"]
    page.click("summary")
    page.wait_for_selector("details >> text=Use pnpm")

    page.click("text=Never given: 1")
    page.wait_for_selector(".list")
    assert page.locator(".row > .clip").all_inner_texts() == ["The cache is warm"]
    page.select_option("[name=status]", "onlyBriefed")
    assert page.locator(".row > .clip").all_inner_texts() == ["Use pnpm"]
    page.select_option("[name=status]", "active")
    page.click(".row:has-text('Node 22')")
    assert page.locator(".given small").all_inner_texts() == ["2026-12-19 10:00", *["2026-12-17 10:00"] * 2]


def test_a_log_that_is_off_says_so_and_how_to_start_it(load, home, open_report):
    load("Use pnpm")
    config.save_local(home, delivery_log=False)
    banner = open_report("log", locale="ja").inner_text(".banner")
    assert "オフ" in banner
    assert "log --on" in banner
