"""What the report says about memories, runs and the judge."""

import shlex
import shutil

import pytest

from tests import standin
from tests.support import repository

pytestmark = pytest.mark.browser


def test_an_old_run_shows_the_text_that_it_saved(m, home, open_report):
    edited, by_hand = (m.remember(text).memory for text in ("Port 80 is open", "The cache is warm"))
    m.edit(edited.id, "Port 443 is open")
    m.edit(edited.id, "Port 8443 is open")
    for file in home.glob("*/*.md"):
        file.write_text(file.read_text(encoding="utf-8").replace("is warm", "is cold"), encoding="utf-8")
    page = open_report("runs/r1")
    assert page.inner_text(".card .text") == "Port 80 is open"
    assert "edited since" in page.inner_text(".change")
    told = open_report("runs/r2").inner_text(".change")
    assert f"{by_hand.id} has changed since" in told
    assert "cold" not in told


def test_a_run_judged_by_claude_keeps_its_words_and_translates_ours(m, load, claude, open_report):
    load(
        "Uploads stop at 25 MB.",
        "Uploads stop at 25 MB, it seems.",
        {"text": "The disk filled up", "kind": "episode", "date": "2026-01-02"},
    )
    claude.script = [standin.merges("Uploads stop at 25 MB.")]
    m.maintain()
    m.review(accept=[change.id for change in m.review().proposals])
    run = next(run for run in m.history() if "merge" in run.counts)
    page = open_report(f"runs/{run.id}?op=merge", locale="ja")
    assert "same" in page.inner_text(".reason")
    assert "判定: Claude" in page.inner_text(".change > header")
    page.goto(page.url.partition("#")[0] + "#runs/r2?op=expire")
    page.wait_for_selector(".reason:text-is('2026-01-02 から使われていません')")


def test_the_spend_chart_has_a_bar_for_each_day_of_use(m, claude, open_report, monkeypatch):
    for day, notes in (("2026-12-18", ["Port 80 is open", "The cache is warm"]), ("2026-12-20", ["Use pnpm"])):
        monkeypatch.setenv("EXOMEMORY_NOW", day)
        for note in notes:
            m.remember(note)
    page = open_report()
    bars = page.locator(".bar:has([data-kind=spend])").all()
    assert [bar.get_attribute("aria-label") for bar in bars] == [
        "2026-12-18: $0.0004, calls: 2",
        "2026-12-20: $0.0002, calls: 1",
    ]
    tall, short = (bar.locator("[data-kind=spend]").bounding_box()["height"] for bar in bars)
    assert tall == pytest.approx(2 * short, abs=1)


def test_a_failing_judge_raises_a_banner_until_it_answers(m, claude, open_report):
    claude.script = [standin.failure(401)]
    m.remember("Port 80 is open")
    assert "Claude is failing: the API answered 401" in open_report().inner_text("[role=alert]")
    assert "API が 401 を返しました" in open_report(locale="ja").inner_text("[role=alert]")
    m.remember("The cache is warm")
    assert open_report().locator("[role=alert]").count() == 0


def test_a_memory_shows_its_context_summary_cues_end_date_and_quotation(load, open_report):
    fields = {"title": "Release › Freeze", "summary": "No deploys in December", "cues": ["ship it"]}
    learned = {"origin": "learned", "quote": "hold all deploys, please", "source": "conversation 3f2a"}
    frozen, told = load(
        {"text": "Deploys are frozen", "expires": "2026-12-30", "pinned": True} | fields | learned,
        {"text": "We moved the queue", "kind": "episode", "origin": "account"},
    )
    shown = open_report(f"memories/{frozen.id}").inner_text(".detail")
    for part in (frozen.title, frozen.summary, "ship it", "2026-12-30", "2026-12-31 (in 11 d)", frozen.quote, "3f2a"):
        assert part in shown
    assert "not your words" in open_report(f"memories/{told.id}").inner_text(".quotation")


def test_followed_sources_are_listed_with_their_trouble_and_corrected_in_their_file(m, load, tmp_path, open_report):
    notes, gone = tmp_path / "team's notes", tmp_path / "gone"
    for file, text in ((notes / "ports.md", "Port 80 is open"), (notes / "more/cache.md", "The cache is warm")):
        file.parent.mkdir()
        file.write_text(text)
    gone.mkdir()
    (gone / "tools.md").write_text("Use pnpm")
    m.follow(notes)
    m.follow(gone)
    shutil.rmtree(gone)
    page = open_report()
    assert page.inner_text("[role=alert]") == f"A followed source is missing: {gone}"
    assert page.locator(".followed a > span").all_inner_texts() == [str(gone), str(notes)]
    assert ["It is missing" in each for each in page.locator(".followed").all_inner_texts()] == [True, False]
    page.click(".lines >> text=/team's notes")
    page.wait_for_selector(".list")
    assert page.locator(".row").count() == 2
    page.click(".row:has-text('Port 80')")
    assert shlex.split(page.inner_text(".command code")) == [str(notes / "ports.md")]


def test_a_run_and_a_proposal_about_a_file_name_it(m, tmp_path, open_report):
    file = repository(tmp_path / "shop") / "CLAUDE.md"
    file.write_text("- Use pnpm for installs\n- Use pnpm for installs\n- CI runs on Node 20\n- CI runs on Node 22\n")
    (proposal,) = m.consolidate(file, apply=True).proposals
    page = open_report()
    page.click(".facts div:has-text('Waiting for you') a:text-is('1')")
    assert page.inner_text(".change .path") == str(file)
    assert f"review --accept {proposal.id}" in page.inner_text(".change .commands")
    page.click(".row:has-text('consolidate'):has-text('CLAUDE.md')")
    assert page.inner_text(".files .path") == str(file)
    page.select_option("[name=project]", label="global")
    assert page.locator(".row").count() == 0


def test_no_date_or_command_promises_what_is_not_so(m, open_report):
    episode = m.remember("The disk filled up", kind="episode").memory
    ending = m.remember("Deploys are frozen", expires="2026-12-30").memory
    page = open_report()
    assert page.inner_text(".facts div:has-text('Last maintenance') dd") == "never"
    assert page.locator(".lines a small").all_inner_texts() == ["2026-12-31 (in 11 d)", "2027-03-21 (in 91 d)"]
    page.click("text=See all 2")
    assert "2026-12-31 (in 11 d)" in page.inner_text(".row")
    assert page.inner_text(".facts div:has-text('Last used') dd") == "never"
    for memory, verbs in ((ending, ["Edit", "Forget", "Mute"]), (episode, ["Edit", "Forget", "Mute", "Pin"])):
        page.click(f".row:has-text('{memory.text}')")
        assert page.locator(".commands small").all_inner_texts() == verbs


def test_a_finding_leads_to_its_memory_in_both_languages(load, open_report):
    (memory,) = load("The steps are in [[release-steps]]")
    assert "へのリンクが切れています" in open_report(locale="ja").inner_text(".finding")
    page = open_report()
    page.click(".jump")
    page.click(".finding:focus a")
    assert "the link to [[release-steps]] leads nowhere" in page.inner_text(".detail .finding")
    assert page.inner_text(".detail > .text") == memory.text
