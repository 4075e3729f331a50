import pytest

from exomemory import InputError
from exomemory.operations import host
from exomemory.workspace import Workspace
from tests.operations.test_host import WEBHOOKS, start, submit
from tests.standin import encodes, indifferent, merges
from tests.support import markdown, write_jsonl


@pytest.fixture
def unlabelled(load):
    texts = [*WEBHOOKS, *(f"Service svc_{n} has {n} replicas" for n in range(45))]
    return load(
        {"text": "Tried a chart library", "kind": "episode", "date": "2026-01-05"},
        *({"text": text, "importance": None} for text in texts),
    )


def careful(data):
    pair = [each for group in data.get("groups", ()) for each in group if "HMAC" in each["text"]]
    return merges(WEBHOOKS[0])({"groups": [pair[:2]]}) if pair else indifferent(data)


def answer_all(m, judge=careful):
    report, page = start(m)
    pages = []
    while page:
        pages.append(page)
        report, page = submit(m, page, judge)
    return report, pages


def test_labels_come_first_and_instructions_once_a_step(m, unlabelled):
    _, pages = answer_all(m)
    steps = [page.step for page in pages]
    assert steps == sorted(steps, key=["encode", "merge", "confirm"].index)
    assert [page.step for page in pages if page.instructions or page.schema] == ["encode", "merge", "confirm"]
    assert (steps.count("encode"), answer_all(m)[1]) == (3, [])


@pytest.mark.parametrize("interrupted", [False, True])
def test_one_undo_reverses_every_page(m, home, unlabelled, interrupted):
    before = markdown(home)

    def judge(data):
        if interrupted and "checks" in data:
            m.remember("Added between pages")
        return careful(data)

    report, _ = answer_all(m, judge)
    assert {change.op for change in report.changes} == {"expire", "reclassify", "merge"}
    assert [run.id for run in m.history() if run.command == "maintain"] == [report.run]
    assert m.undo(report.run).rejected == []
    assert m.list()[: len(unlabelled)] == unlabelled
    assert (markdown(home) == before) != interrupted


def test_a_run_stops_at_its_budget_and_the_next_goes_on(m, home, unlabelled):
    (home / "config.toml").write_text("run_tokens = 1\n")
    asked = []
    while pages := answer_all(m, indifferent)[1]:
        assert (len(pages), len(asked) < 10) == (1, True)
        asked.append(pages[0].data)
    assert (len(set(asked)), {memory.judged_by for memory in m.list()}) == (len(asked), {"host"})


def test_the_api_stops_at_the_same_budget(m, home, unlabelled, claude):
    (home / "config.toml").write_text("run_tokens = 1\n")
    report = m.maintain()
    assert (claude.calls, [notice.code for notice in report.warnings]) == (1, ["run_budget_reached"])
    m.maintain()
    assert not {note["id"] for note in claude.data(0)["notes"]} & {note["id"] for note in claude.data(1)["notes"]}


def test_a_dry_run_gives_pages_and_tokens(m, unlabelled):
    preview = m.maintain(dry_run=True)
    pages = answer_all(m, indifferent)[1]
    assert preview.pages == len(pages)
    assert preview.tokens > sum(len(page.data) for page in pages) / 4


def test_a_ticket_is_good_once_and_only_for_the_latest_start(m, home, unlabelled):
    abandoned, answered = start(m)[1], start(m)[1]
    submit(m, answered, indifferent)
    before = markdown(home)
    for page in (abandoned, answered):
        with pytest.raises(InputError, match="no open page"):
            submit(m, page, encodes(importance=1))
    assert markdown(home) == before


def test_a_merge_whose_second_reading_never_comes_waits_as_a_proposal(m, load):
    before = load(*WEBHOOKS)
    assert submit(m, start(m)[1], careful)[1].step == "confirm"
    assert (m.list(), [change.op for change in m.review().proposals]) == (before, ["merge"])


def test_erase_reaches_into_saved_pages(m, home, unlabelled):
    page = start(m)[1]
    m.erase(unlabelled[-1].id)
    assert b"svc_44" not in (home / ".history" / "ledger.db").read_bytes()
    with pytest.raises(InputError, match="start again"):
        submit(m, page, indifferent)


def test_the_last_report_has_what_earlier_pages_refused(m, load):
    load(*WEBHOOKS, "Invoices go out monthly by post", "Each month the invoices are sent by post")

    def one_good_one_bad(data):
        texts = {True: "Webhooks are signed.", False: "Invoices go out each month by post"}
        found = [merges(texts["HMAC" in group[0]["text"]])({"groups": [group]}) for group in data.get("groups", ())]
        return {"duplicates": [each["duplicates"][0] for each in found], "updates": []} if found else indifferent(data)

    report, pages = answer_all(m, one_good_one_bad)
    assert (len(pages), len(report.changes), len(report.rejected), report.pending) == (2, 1, 1, 1)


def test_a_refused_answer_about_files_is_asked_again(m, tmp_path):
    path = write_jsonl(tmp_path / "notes.jsonl", [{"text": text} for text in WEBHOOKS])
    for _ in range(2):
        with Workspace().once() as work:
            page = host.start_on_files(work, path)[1]
        assert len(submit(m, page, merges("Webhooks are signed."))[0].rejected) == 1
