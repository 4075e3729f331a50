import datetime

import pytest

from exomemory.findings.conflicts import conflicts
from exomemory.memory import Kind
from tests.support import memory

FILLER = "Read the whole log before you blame the network.\n\n" * 30


def clusters(*memories):
    return [sorted({spot.memory.text for spot in cluster}) for cluster in conflicts(memories)]


def titled(text, title, **fields):
    return memory(text, title=title, fixed=("title",), **fields)


@pytest.mark.parametrize(
    "texts",
    [
        ("The API timeout is 30 seconds.", "Set the API timeout to 2 minutes, because exports are slow."),
        ("The dev server listens on port 3000.", "Dev server port: 8080"),
        ("The project uses Python 3.11.", "The project uses Python 3.12."),
        ("`MAX_RETRIES` is 3.", "MAX_RETRIES = 5"),
        ("The upload limit is 25 MB.", "The upload limit was raised from 25 MB to 100 MB."),
        ("The indexer runs 4 workers.", "The indexer runs eight workers."),
        ("Docs are hosted on Netlify.", "Docs are hosted on Cloudflare Pages."),
        ("The nightly job starts at 02:00 UTC.", "The nightly job starts at 03:30 UTC."),
        ("The session cache\nexpires after 5 minutes.", "The session cache expires after 1 hour."),
        ("ログの保持期間は三十日。", "ログの保持期間は９０日です。"),
        ("開発サーバーはポート 3000 で起動する。", "開発サーバーのポートは 8080。"),
        ("画像の最大サイズは 10MB。", "画像の最大サイズ：２０MB"),
        ("The review is on Monday at 10:00.", "The review is on Friday at 15:00."),
        ("The pool size is 5 (agreed 2026-01-05).", "The pool size is 9."),
        ("On Linux:\n- use apt\n\nThe pool size is 5.", "On Windows:\n- use winget\n\nThe pool size is 9."),
        ("デフォルトブランチは master。", "デフォルトブランチは main。"),
        ("The cluster has 3 nodes.", "The cluster has 16 nodes."),
        ("The import queue holds 137 jobs.", "The import queue holds 211 jobs."),
        ("Line coverage must be at least 83%.", "Line coverage must be at least 91%."),
        ("Uploads are capped at 25 MB.", "Uploads are capped at 40 MB."),
        ("## Phase 2\nThe pool size is 5.", "The pool size is 9."),
        ("接続のタイムアウトは 30 秒。", "接続のタイムアウトを 60 秒に変更した。"),
        ("検索のワーカー数は 8。", "検索のワーカー数は 16。"),
    ],
)
def test_different_values_deep_in_long_notes_are_one_cluster(texts):
    notes = [f"{FILLER}- {text}\n\n{FILLER}" for text in texts]
    assert clusters(*map(memory, notes)) == [sorted(notes)]


@pytest.mark.parametrize(
    "texts",
    [
        ("The cache TTL is 60 seconds.", "The cache TTL is 1 minute."),
        ("The project uses Python 3.12.", "The project uses Python 3.12.1."),
        ("billing-service listens on port 8081.", "email-service listens on port 8082."),
        ("In staging, the queue depth is 5.", "In production, the queue depth is 50."),
        ("The session lifetime is 20 minutes.", "The admin session lifetime is 5 minutes."),
        ("The shard count is 4.", "Previously the shard count is 2."),
        ("Passwords need at least 8 characters.", "Passwords need at most 64 characters."),
        ("Worker 1 listens on port 80.", "Worker 2 listens on port 80."),
        ("Added 12 new tests, all passing.", "Added 17 new tests, all passing."),
        ("All 120 unit tests pass.", "All 140 browser tests pass."),
        ("The parser has 40 tests.", "The lexer has 55 tests."),
        ("On 2026-01-05 the pool size is 5.", "On 2026-02-11 the pool size is 9."),
        ("## Staging\n### Limits\nThe pool size is 5.", "## Production\n### Limits\nThe pool size is 9."),
        ("The sync test is slow.", "The sync test is flaky."),
        ("Last updated: 2026-01-05", "Last updated: 2026-02-11"),
        ("```\npool size = 4\n```", "```\npool size = 8\n```"),
        ("Review time spent: 2 hours", "Review time spent: 3 hours", "Review time spent: 5 hours"),
        ("待ち時間のデフォルトは 0.1 秒。", "待ち時間のデフォルトは 0 秒にしない。"),
        ("本番では、ワーカー数は 8。", "開発では、ワーカー数は 2。"),
        ("東京リージョンは 3 台構成。", "大阪リージョンは 2 台構成。"),
        [f"The import queue holds {count} jobs." for count in range(10, 30)],
    ],
)
def test_statements_that_can_all_be_true_do_not_conflict(texts):
    assert clusters(*map(memory, texts)) == []


@pytest.mark.parametrize(
    "texts",
    [
        ("The suite has 412 tests.", "All 530 tests pass.", "Tests: 498 passing", "Done (611 tests).", "1,702 passed"),
        ("テストは全 120 件パス。", "現在のテスト数: 145", "171 件のテストがすべて成功。"),
        ("The suite has 412 tests.", "The suite has 530 tests.", "The suite has 600 tests."),
        ("All 120 unit tests pass.", "All 150 unit tests pass."),
        ("Test count: 412", "Test count: 530"),
        ("The public API has 41 endpoints.", "The public API has 57 endpoints."),
        ("Line coverage is 87%.", "Line coverage is 92%."),
        ("Total open plans: 5", "Total open plans: 7"),
        ("The full build took 5 minutes.", "The full build took 8 minutes."),
        ("The importer skipped 5 rows.", "The importer skipped 10 rows."),
        ("8 source files changed.", "10 source files changed."),
        ("全体のビルドに 5 分かかった。", "全体のビルドに 8 分かかった。"),
        ("翻訳済みの画面は 37 件。", "翻訳済みの画面は 52 件。"),
        ("## Milestone 3\nThe bundle size is 400 KB.", "## Milestone 4\nThe bundle size is 450 KB."),
        ("As of M3, the bundle size is 400 KB.", "As of PR #41, the bundle size is 450 KB."),
        ("## フェーズ２\n起動時間は 5 秒。", "## フェーズ３\n起動時間は 3 秒。"),
    ],
)
def test_results_counts_and_the_figures_of_different_milestones_are_a_history(texts):
    assert clusters(*map(memory, texts)) == []


def test_so_are_notes_that_are_named_for_milestones_or_tell_of_finished_work():
    one, other = "The bundle size is 400 KB.", "The bundle size is 450 KB."
    assert clusters(memory(one, source="note_1.md"), memory(other, source="note_2.md"))
    assert not clusters(memory(one, source="project_m1_status.md"), memory(other, source="project_m2_status.md"))
    assert not clusters(titled(one, "Sprint 7", source="a.md"), titled(other, "Sprint 8", source="b.md"))
    assert not clusters(memory(one, finished=True), memory(other))


@pytest.mark.parametrize(
    "note",
    [
        "The pool size is {0}, and the retry limit is {0}0.",
        "## Sizing\nThe pool size is {0}.\n\n## Summary\nThe pool size is {0}.",
        "The reader pool size is {0}.\n\nAs said, the pool size is {0}.",
    ],
)
def test_a_conflict_is_reported_once(note):
    assert len(conflicts([memory(note.format(5)), memory(note.format(9))])) == 1


def test_two_conflicts_between_the_same_notes_are_both_reported():
    note = "The pool size is {0}.\n\nThe retry limit is {0}."
    assert len(conflicts([memory(note.format(5)), memory(note.format(9))])) == 2


def test_a_note_can_contradict_itself_but_a_list_does_not():
    assert clusters(memory(f"The pool size is 5.\n\n{FILLER}The pool size is 9."))
    assert not clusters(memory("- The pool size is 5.\n- The pool size is 9."))


def test_other_projects_contexts_and_days_do_not_conflict():
    one, other = "The service pool size is 5.", "The service pool size is 9."
    assert clusters(titled(one, "Deploying", source="a.md"), titled(other, "Tuning", source="b.md"))
    assert not clusters(memory(one, project="a"), memory(other, project="b"))
    assert not clusters(titled(one, "Tokyo", source="a.md"), titled(other, "Osaka", source="a.md"))
    assert not clusters(titled(one, "Staging", source="a.md"), titled(other, "Production", source="b.md"))
    assert not clusters(titled(one, "Mail service", source="a.md"), titled(other, "Chat service", source="b.md"))
    earlier = memory(one, kind=Kind.EPISODE, date=datetime.date(2026, 1, 5))
    assert not clusters(earlier, memory(other, kind=Kind.EPISODE))
    assert not clusters(earlier, memory(other))
    assert clusters(memory(one, kind=Kind.EPISODE), memory(other))


def test_one_dissent_among_many_repeats_is_found():
    repeats = [memory("The pool size is 5.", id=str(number)) for number in range(200)]
    assert clusters(*repeats, memory("The pool size is 9.")) == [["The pool size is 5.", "The pool size is 9."]]


def test_the_items_of_two_documents_lists_need_not_agree():
    texts = [f"About it.\nNeeds: kiln driver >= {version}\nNeeds: clay" for version in ("1.2", "3.4")]
    assert clusters(*map(memory, texts)) == []
    assert clusters(*(memory(text.removesuffix("\nNeeds: clay")) for text in texts))
