"""Secrets reach no file, and what is erased leaves no byte behind."""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from exomemory import Exomemory
from exomemory.store.state.ledger import Ledger
from tests.store.probes import KINDS, KNOWLEDGE, PREFERENCES, append, assert_sound, holding, texts
from tests.support import run, write_jsonl

VALUE = "q7Zk2Xv9" * 4 + "Lm3p"
SECRETS = [
    f"The bot uses ghp_{VALUE}",
    f"トークンはghp_{VALUE}です",
    f"postgres://app:{VALUE}@db.example/app",
    "-----BEGIN " + f"PRIVATE KEY-----\n{VALUE}\n-----END PRIVATE KEY-----",
]


@pytest.fixture(autouse=True)
def deleted_rows_linger(monkeypatch):
    """Debian builds SQLite to overwrite what is deleted. Most others do not, and erase must not count on it."""
    connect = sqlite3.connect

    def plain(*args, **options):
        db = connect(*args, **options)
        db.execute("PRAGMA secure_delete = OFF")
        return db

    monkeypatch.setattr(sqlite3, "connect", plain)


@pytest.mark.parametrize("secret", SECRETS)
def test_secret_is_masked_on_every_way_in_and_is_in_no_file(store, home, tmp_path, secret):
    fields = {"text": f"Imported: {secret}", "title": secret, "source": secret, "summary": secret}
    ways = [
        lambda: store.remember(secret, tags=[secret]),
        lambda: store.edit(store.list()[0].id, f"Edited: {secret}"),
        lambda: store.import_from(write_jsonl(tmp_path / "notes.jsonl", [fields])),
    ]
    for way in ways:
        way()
        assert "secret_masked" in [notice.code for notice in store.warnings]
    store.recall(secret)
    store.maintain()
    assert holding(home, VALUE[:10]) == holding(home, VALUE[:10].lower()) == []


def test_talk_of_tokens_and_commit_hashes_is_stored_unchanged(store):
    for text in ("Rotate the deploy token monthly", "Fixed in commit 3fa9c1e"):
        assert store.remember(text).memory.text == text


def assert_gone(home, *words):
    assert {word: holding(home, word) + holding(home, word.lower()) for word in words} == {word: [] for word in words}


@pytest.mark.parametrize("kind, text, word", [
    *((kind, 'Zanzibar "owes" [us]\nmoney for Quokka', "Zanzibar") for kind in KINDS),
    ("knowledge", "Zq7", "Zq7"),
    ("preference", "内緒話", "内緒"),
])  # fmt: skip
def test_erased_text_is_in_no_file_whatever_happened_to_it(store, home, kind, text, word):
    other = store.remember("An unrelated note", kind=kind).memory
    doomed = store.remember("Wombat was its first wording", kind=kind).memory
    store.edit(doomed.id, text)
    store.recall(text)
    store.forget(doomed.id)
    store.undo()
    store.pin(other.id)
    (ledger := Ledger(home, [])).put("verdicts", {"key": {"text": text}})
    (home / ".cache/vectors").write_text(text)
    with Exomemory(home) as bystander:  # keeps the index's log open
        bystander.list()
        store.erase(doomed.id)
        assert_gone(home, word, "Wombat", "Quokka")
        assert [memory.text for memory in bystander.list(archived=True)] == [other.text]
    ledger.close()
    store.undo()
    assert not store.show(other.id).pinned
    assert_sound(home)


WORDY = " ".join(f"Zanzibar disk {number} of the storage rack failed its nightly check." for number in range(7))


@pytest.mark.parametrize("active", [True, False], ids=["the successor", "the original"])
@pytest.mark.parametrize(
    "notes",
    [
        [{"text": WORDY, "kind": "episode", "date": "2026-10-01"}],
        [{"text": "Zanzibar owes us", "kind": "episode", "refs": 3}],
        [
            {"text": "Zanzibar owes us" + end, "kind": "knowledge", "id": f"id{len(end)}", "fixed": []}
            for end in ("", ".")
        ],
    ],
    ids=["shortened", "promoted", "repeated"],
)
def test_other_forms_of_a_memory_go_with_it(store, home, tmp_path, notes, active):
    store.import_from(write_jsonl(tmp_path / "notes.jsonl", notes))
    store.maintain()
    (doomed,) = (memory for memory in store.list(archived=True) if memory.active == active)
    store.erase(doomed.id)
    assert [notice.code for notice in store.warnings] == ["also_erased"]
    assert_gone(home, "Zanzibar")


def test_memory_that_says_more_stays_and_is_named(store, home):
    short = store.remember("Zanzibar owes us.", kind="knowledge").memory
    long = store.remember("Zanzibar owes us. The invoice is 42.", kind="knowledge").memory
    store.maintain()
    store.erase(short.id)
    assert texts(home) == [long.text]
    assert [notice.message for notice in store.warnings] == [f"other memories hold the same text: {long.id}"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entry_typed_by_hand_is_erased_from_the_history_of_its_file(store, home, encoding):
    store.init()
    (home / PREFERENCES).write_text("# Preferences\n\n- Zq7\n- Stays\n", encoding=encoding)
    store.remember("Makes the file UTF-8", kind="preference")
    store.maintain()
    store.erase(next(memory.id for memory in store.list() if memory.text == "Zq7"))
    assert_gone(home, "Zq7", "Z\0q\0" + "7")
    assert texts(home) == ["Makes the file UTF-8", "Stays"]


def test_original_plugins_summary_is_erased_with_its_entry(store, home):
    shutil.copytree(Path(__file__).parent / "frozen/original", home)
    store.maintain()
    store.erase(next(memory.id for memory in store.list(archived=True) if memory.title == "Frost alarm came late"))
    assert_gone(home, "Frost alarm", "poll every minute", "gateway polled")


def test_erasing_a_short_id_spares_the_rest_of_the_history(store, home):
    store.forget(store.remember("Port 1 is closed", kind="knowledge").memory.id)
    append(home / KNOWLEDGE, "\n## Short\n<!-- id: 1 -->\nGone soon\n")
    store.erase("1")
    store.undo()
    assert texts(home, archived=False) == ["Port 1 is closed"]


def test_erase_from_the_command_line_needs_consent(home):
    saved = json.loads(run("remember", "Zanzibar owes us", "--json").stdout)["memory"]
    assert run("erase", saved["id"]).returncode == 2
    assert run("erase", saved["id"], "--yes").returncode == 0
    assert_gone(home, "Zanzibar")


def test_a_secret_typed_by_hand_is_not_copied_into_the_contents(m, home):
    token = "ghp_" + "a1B2" * 9
    m.init()
    with (home / "procedural" / "preferences.md").open("a") as file:
        file.write(f"- When you deploy to staging, always use {token}\n")
    with (home / "semantic" / "frameworks.md").open("a") as file:
        file.write(f"## Token {token}\nIt is {token}\n")
    reasons = [change.reason for change in m.maintain().changes]
    assert len(reasons) == 2
    assert "ghp_" not in (home / "MEMORY.md").read_text() + "".join(reasons)
    assert m.maintain().changes == []
