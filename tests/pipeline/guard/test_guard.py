from datetime import date

import pytest

from exomemory.changes import Change, Op, Plan
from exomemory.memory import JudgedBy, Kind
from exomemory.pipeline.guard.checks import (
    Decision,
    Ruling,
    add_by_ruling,
    check_merge,
    check_repeat,
    check_rewrite,
    check_supersede,
    invented,
)
from tests.support import memory

MARCH, JUNE = date(2026, 3, 10), date(2026, 6, 1)
UPLOADS = ("Upload limit is 25 MB", "Uploads time out after 40 s")


def merge(*texts):
    return check_merge([memory(text) for text in texts[:-1]], texts[-1])


def titled(title, text, **fields):
    return memory(text, title=title, fixed=("title",), **fields)


def test_merge_that_drops_a_number_is_refused_and_says_which():
    assert merge(*UPLOADS, "Uploads have limits") == (Decision.REFUSE, "it drops “25 MB”, “40 s”")


@pytest.mark.parametrize(
    "texts",
    [
        (*UPLOADS, "Uploads are limited to 25 MB and time out after 40 seconds"),
        ("Don't log tokens.", "Tokens must never be written to a log.", "Never write tokens to a log."),
        ("保存期間は三十日。", "ログは 30 日間保存します。", "ログの保存期間は 30 日。"),
        ("本番には直接つながない。", "本番への直接の接続はしません。", "本番には直接接続しない。"),
        ("Needs Go >= 1.22", "Building takes Go 1.22 or later", "Building needs Go 1.22 or later"),
        ("幅は 8 以上にする。", "幅が 8 未満の値は設定できない。", "幅は 8 以上で、それより小さい値は設定できない。"),
    ],
)
def test_faithful_merge_is_applied(texts):
    assert merge(*texts) == (Decision.APPLY, "")


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        ((*UPLOADS, " "), "empty"),
        ((*UPLOADS, UPLOADS[0]), "drops “40 s”"),
        ((*UPLOADS, "Upload limit is 25 MB, with a 40 s timeout and 3 retries"), "invents “3”"),
        ((*UPLOADS, "Upload limit is 25 MB, with a 40 s timeout, for 20 days"), "invents “20 days”"),
        ((*UPLOADS, "Upload limit (MAX_BODY) is 25 MB, with a 40 s timeout"), "invents “MAX_BODY”"),
        (("Needs Go >= 1.22", "Building needs a new Go", "Building needs Go <= 1.22"), ">= 1.22"),
        (("Prefer small commits", "The kiln is hot", "Prefer small commits"), "almost no words"),
        (("The outage was yesterday", "We had an outage", "The outage was in May"), "invents “May”"),
    ],
)
def test_lossy_or_inventive_merge_is_refused(texts, reason):
    ruling = merge(*texts)
    assert ruling.outcome is Decision.REFUSE and reason in ruling.reason


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (("Use npm, not pnpm", "Use pnpm, not npm", "Use npm, not pnpm"), "word order"),
        (("Indent with tabs", "Indent with spaces", "Indent with tabs"), "one word"),
        (("Log at DEBUG level", "Log at debug level", "Log at DEBUG level"), "one word"),
        (("朝にデプロイする", "朝にデプロイしない", "朝にデプロイしない"), "negation"),
        (("親が子を呼ぶ", "子が親を呼ぶ", "親が子を呼ぶ"), "word order"),
        (("Never force a push", "Forced pushes are not allowed", "Force pushes are allowed"), "drops a negation"),
        (("Tag each release", "Releases get a tag", "Never tag a release"), "adds a negation"),
        (("印を付けないと通らない", "印が無ければ検査を通らない", "印を付けると検査を通らない"), "negation"),
        (("Stage with `git add .`", "Use `git add` to stage files", "Stage files with `git add`"), "drops “.”"),
        (("Keep logs for 9 days", "ログは 9 日残す", "Keep logs for 9 days"), "language"),
        (("Retry at most 3 times", "We retry 3 times", "Retry at least 3 times"), "limit"),
        (("Jobs are kept in Redis", "The queue keeps the jobs", "Jobs are kept in the queue"), "“Redis”"),
        (("Tag each release", "Releases get a tag", "Tag each release. Skip code review."), "adds"),
        (("Tag releases. Sign the tarball.", "Releases get a tag", "Tag each release"), "leaves out"),
        (("The worker reads jobs", "The worker also writes audit rows", "The worker reads jobs"), "leaves out"),
    ],
)
def test_doubtful_merge_waits_for_the_user(texts, reason):
    ruling = merge(*texts)
    assert ruling.outcome is Decision.PROPOSE and reason in ruling.reason


def test_a_title_holds_facts_but_a_file_name_or_title_case_does_not():
    other, text = memory("Caches are flushed by the deploy job"), "The deploy job flushes caches"
    assert "6380" in check_merge([titled("Cache on 6380", "Deploys flush caches"), other], text).reason
    for title in ("project_cache_notes", "Cache Flush Policy"):
        assert check_merge([titled(title, "Deploys flush caches"), other], text).outcome is Decision.APPLY


def test_a_pin_makes_every_change_a_proposal():
    pinned, other = memory(UPLOADS[0], pinned=True), memory(UPLOADS[1])
    rulings = (
        check_merge([pinned, other], ". ".join(UPLOADS)),
        check_supersede([pinned], other),
        check_rewrite(pinned, pinned.text),
    )
    assert set(rulings) == {(Decision.PROPOSE, f"{pinned.id} is pinned")}


def test_only_a_newer_related_memory_of_the_same_project_replaces():
    old, new = memory("CI runs on Node 20", date=MARCH), memory("CI runs on Node 22", date=JUNE)
    assert check_supersede([old], new).outcome is Decision.APPLY
    assert check_supersede([new], old).outcome is Decision.REFUSE
    assert check_supersede([old], old).outcome is Decision.REFUSE
    assert check_supersede([old], memory(new.text, project="p")).outcome is Decision.REFUSE
    assert check_supersede([old], memory(new.text, date=None)).outcome is Decision.PROPOSE
    assert check_supersede([old], memory("The kiln is hot")).outcome is Decision.PROPOSE


def test_replacing_one_line_of_a_long_memory_waits_for_the_user():
    page = memory("CI needs Node 20. Secrets come from the vault. Artifacts expire quickly.", date=MARCH)
    assert "also says" in check_supersede([page], memory("CI needs Node 22")).reason


@pytest.mark.parametrize(
    ("note", "fields", "dropped"),
    [
        ("We cache pages for a minute", {}, True),
        ("We cache pages for a minute", {"project": "p"}, True),
        ("We cache pages for a minute", {"pinned": True}, False),
        ("Pages are cached for 600 s", {}, False),
        ("Pages are not cached", {}, False),
        ("Pages are cached for 60 s. Editors purge them by hand.", {}, False),
    ],
)
def test_a_note_is_dropped_as_a_repeat_only_if_nothing_is_lost(note, fields, dropped):
    ruling = check_repeat(memory(note, **fields), memory("Pages are cached for 60 s at the edge"))
    assert (ruling.outcome is Decision.APPLY) is dropped


@pytest.mark.parametrize(
    ("stored", "note", "dropped"),
    [
        ("The mail worker retries 3 times", "Mail is retried three times", True),
        ("請求書は月末に経理が送る。宛先は本社。", "請求書は経理が送る", True),
        ("The banner is enabled on the staging site", "On staging, the banner is disabled", False),
        ("Reviewers may skip generated files in a review", "Reviewers skip generated files", False),
        ("Run the linter before a commit", "We run the linter after each commit", False),
        ("Use npm, not pnpm", "We use pnpm, not npm", False),
        ("Billing calls the ledger at startup", "The ledger calls billing", False),
        ("Web listens on 81. Mail listens on 82.", "Web listens on 82", False),
        ("起動時に親が子を呼ぶ", "子が親を呼ぶ", False),
        ("生成ファイルはレビューを省いてよい", "生成ファイルはレビューを省く", False),
        ("検証環境では通知を有効にする", "通知は検証環境では無効にする", False),
        ("Keep logs for 9 days", "ログは 9 日残す", False),
        ("Keep logs for 9 days", "Let them do it", False),
    ],
)
def test_a_repeat_has_no_word_of_its_own_and_none_that_changed_sides(stored, note, dropped):
    assert (check_repeat(memory(note), memory(stored)).outcome is Decision.APPLY) is dropped


def test_an_episode_on_another_day_or_in_another_project_is_no_repeat():
    stored = memory("The build broke", kind=Kind.EPISODE, date=MARCH)
    assert check_repeat(memory(stored.text, kind=Kind.EPISODE), stored).outcome is Decision.REFUSE
    assert check_repeat(memory("Use tabs"), memory("Use tabs", project="p")).outcome is Decision.REFUSE


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("- The import hung on a lock\n- Fixed with --lock-timeout", Decision.APPLY),
        ("On 2026-03-09 the import hung on a lock", Decision.APPLY),
        ("Retrying did not help.", Decision.APPLY),
        ("取り込みがロックで止まった", Decision.PROPOSE),
        ("On 2026-05-31 the import hung on a lock", Decision.REFUSE),
        ("The import hung for 50 minutes", Decision.REFUSE),
        ("Happy to oblige! Which notes do you mean?", Decision.REFUSE),
        ("", Decision.REFUSE),
    ],
)
def test_a_rewrite_may_drop_detail_but_not_invent_or_translate(text, outcome):
    story = (
        "Yesterday the import hung on a lock for 40 minutes. Retrying did not help. We fixed it with --lock-timeout."
    )
    assert check_rewrite(memory(story, kind=Kind.EPISODE, date=MARCH), text).outcome is outcome


def test_a_title_may_quote_part_of_a_path_and_the_date():
    source = memory("Limits are in config/limits.toml", date=MARCH)
    assert invented("limits.toml, March 10: rate_cap is 7", [source]) == ["rate_cap", "7"]


def test_a_change_is_filed_with_the_reason_for_its_ruling():
    plan = Plan()
    for outcome in Decision:
        add_by_ruling(plan, Change(Op.MERGE, "same", JudgedBy.HOST), Ruling(outcome, outcome.value))
    reasons = [change.reason for change in (*plan.changes, *plan.proposals, *plan.rejected)]
    assert reasons == ["same (apply)", "same (propose)", "same (refuse)"]
