"""In the store's own files, a label belongs to its bullets, and what is commented out is no memory."""

import pytest

from exomemory.memory import new_id
from tests.store.probes import KNOWLEDGE, PREFERENCES, append, assert_sound, edit, memories

LONG = "We once lost a week of work on the release branch. " * 4 + "So never do these."


def contents(home, archived=False):
    return sorted(memory.content for memory in memories(home, archived=archived))


@pytest.mark.parametrize(
    "typed, expected",
    [
        ("【禁止事項】\n・強制プッシュ\n・本番での実験", ["【禁止事項】\n強制プッシュ", "【禁止事項】\n本番での実験"]),
        ("■ 推奨\n◦ 小さく出す\n■ 禁止\n◦ 金曜に出す", ["■ 推奨\n小さく出す", "■ 禁止\n金曜に出す"]),
        ("Do NOT do these.\r\n\r\n- Push\r\n- Rebase", ["Do NOT do these.\nPush", "Do NOT do these.\nRebase"]),
        ("Allowed\n- Test\n- Lint\nForbidden\n- Push", ["Allowed\nLint", "Allowed\nTest", "Forbidden\nPush"]),
        ("[Never]\n- Push\n\nOn main:\n- Amend", ["[Never]\nPush", "[Never]: On main\nAmend"]),
        ("Be brief.\nAvoid these.\n- Emoji\n\nSign commits", ["Avoid these.\nEmoji", "Be brief.", "Sign commits"]),
        ("## Never\nForce push to main", ["Never\nForce push to main"]),
        ("Be brief.\nAvoid these.\n\n- Emoji", ["Avoid these.\nEmoji", "Be brief."]),
        ("禁止：\r\n- 上書き\r\n本番では特に\r\n- 削除", ["禁止\n上書き", "禁止: 本番では特に\n削除"]),
        ("■ 返答は短く\n■ 敬語は不要", ["■ 返答は短く\n■ 敬語は不要"]),
        (f"{LONG}\n- Push", ["So never do these.\nPush", LONG]),
    ],
)
@pytest.mark.parametrize("order, steps", [(list, "forget restore pin"), (reversed, "pin forget restore")])
def test_label_stays_with_its_bullets_whatever_is_done_to_them(store, home, typed, expected, order, steps):
    store.init()
    append(home / PREFERENCES, f"\n{typed}\n")
    assert contents(home) == sorted(expected)
    ids = [memory.id for memory in store.list()]
    expected = sorted([*expected, store.remember("Write tests", kind="preference").memory.text])
    for step in steps.split():
        for key in order(ids):
            getattr(store, step)(key)
            assert contents(home, archived=True) == expected
    assert_sound(home)


def test_paragraph_above_saved_bullets_is_no_label(store, home):
    store.remember("Write tests", kind="preference")
    edit(home / PREFERENCES, "- Write tests", "Be brief\n\n- Write tests")
    assert contents(home) == ["Be brief", "Write tests"]


def test_bullets_keep_the_ids_of_release_0_3_and_gain_their_label(store, home):
    store.init()
    recalled = "<!-- refs: 1 | last_ref: 2026-12-01 | id: 0123456789 | importance: 7 | by: user | set: kind -->"
    append(home / PREFERENCES, f"\nAvoid these.\n- Amend {recalled}\n- Push\n")
    assert {memory.id: memory.content for memory in store.list()} == {
        "0123456789": "Avoid these.\nAmend",
        new_id(PREFERENCES, None, "Push", 0): "Avoid these.\nPush",
    }
    edit(home / PREFERENCES, "Avoid these.", "Prefer these.")
    assert contents(home) == ["Prefer these.\nAmend", "Prefer these.\nPush"]


@pytest.mark.parametrize("opener, closer", [("<!--\n", "\n-->"), ("<!-- ", " -->")])
@pytest.mark.parametrize("text", ["Old rule", "Old rule\na --> b"])
@pytest.mark.parametrize("kind, file, mark", [("knowledge", KNOWLEDGE, "## "), ("preference", PREFERENCES, "- ")])
def test_saved_entry_that_is_commented_out_is_no_memory_and_stays(store, home, kind, file, mark, text, opener, closer):
    first = store.remember("Before", kind=kind).memory
    store.remember(text, kind=kind)
    head, _, entry = (home / file).read_text().rstrip().rpartition(f"\n{mark}")
    commented = f"{opener}{mark}{entry}{closer}\n"
    (home / file).write_text(f"{head}\n{commented}")
    store.remember("After", kind=kind)
    assert contents(home) == ["After", "Before"]
    store.forget(first.id)
    store.maintain()
    assert commented in (home / file).read_text()
    assert_sound(home)


def test_typed_entry_that_is_commented_out_is_no_part_of_the_one_above(store, home):
    store.init()
    append(home / KNOWLEDGE, "\n## Ports\nUse 8080\n\n<!--\n## Old ports\nUse 80\n-->\n")
    assert contents(home) == ["Ports\nUse 8080"]


@pytest.mark.parametrize("kind, file, mark", [("knowledge", KNOWLEDGE, "## "), ("preference", PREFERENCES, "- ")])
def test_comment_that_was_never_closed_hides_no_saved_entry(store, home, kind, file, mark):
    store.init()
    append(home / file, f"\n<!-- {mark}Half a thought\n")
    texts = ["First", "Second\n-->\nend", "Third -->"]
    for text in texts:
        store.remember(text, kind=kind)
    assert set(contents(home)) >= set(texts)
