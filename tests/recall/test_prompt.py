from datetime import timedelta
from itertools import product
from pathlib import Path

import pytest

from exomemory.config import default_home
from exomemory.delivery.hook_context import Rehearsal
from exomemory.delivery.prompt import choose
from exomemory.memory import Kind, Status
from exomemory.recall import matching
from exomemory.recall.cures import cures
from tests.support import TODAY, memory

MIGRATIONS = "Migrations need the --lock-timeout flag"
INVOICES = "請求書の締め日は毎月25日"
NOTES = (MIGRATIONS, INVOICES, "Go ahead and fix the file first, then continue")
FILLER = " ".join(f"Shelf {n} holds jars of jam." for n in range(40))
PASTED = "".join(f"12:00:{n % 60} worker-{n} handled request {n * 7919} in {n % 90} ms\n" for n in range(2000))


def given(shelf, prompt):
    with Rehearsal(default_home(), Path()) as hook:
        return [choice.match for choice in choose(hook, prompt) if choice.is_given]


def added(shelf, prompt):
    return [match.memory.text for match in given(shelf, prompt)]


def cured(shelf, command, error):
    found = shelf.read(lambda index: cures(index, command, error, today=TODAY, projects=["mine"]))
    return [hit.memory.text for hit in found]


@pytest.mark.parametrize("others", [0, 30, 600])
def test_a_related_prompt_gets_its_memory_and_others_get_nothing_at_any_size(shelf, others):
    shelf.add(*NOTES, *(memory(f"Ticket {n} was closed after a review", kind=Kind.EPISODE) for n in range(others)))
    assert added(shelf, "The migration hangs on a lock, can you look?") == [MIGRATIONS]
    assert added(shelf, "請求書の締め日を計算して") == [INVOICES]
    for prompt in (
        "ok, go ahead",
        "fix the file and continue",
        "はい、続けて",
        "Paint a flag of Peru on silk",
        "",
        "?",
    ):
        assert added(shelf, prompt) == []


def test_the_request_is_found_before_or_after_a_long_paste(shelf):
    shelf.add(*NOTES)
    request = "Why does the migration hit a lock timeout?"
    assert added(shelf, f"{request}\n{PASTED}") == added(shelf, f"{PASTED}\n{request}") == [MIGRATIONS]
    assert added(shelf, PASTED) == added(shelf, "あ" * 100_000) == []


def test_at_most_three_are_added_the_most_important_first(shelf):
    shelf.add(*(memory(f"Kafka offsets rule {n}", importance=n) for n in (3, 9, 5, 7, 1)))
    assert [text[-1] for text in added(shelf, "How are Kafka offsets handled?")] == ["9", "7", "5"]


def test_a_memory_that_has_ended_is_not_added(shelf):
    shelf.add(memory(MIGRATIONS, expires=TODAY - timedelta(1)), memory(INVOICES, expires=TODAY))
    assert (added(shelf, "migration lock timeout"), added(shelf, "請求書の締め日")) == ([], [INVOICES])


def test_a_long_note_is_added_with_the_passage_that_matched(shelf):
    shelf.add(*NOTES[1:], f"{FILLER} {MIGRATIONS}. {FILLER}")
    (hit,) = given(shelf, "The migration hits a lock timeout")
    assert hit.passage.startswith(MIGRATIONS)


@pytest.mark.parametrize("postings", [8000, 300])
def test_a_prompt_that_nearly_quotes_one_of_many_similar_memories_gets_it(shelf, monkeypatch, postings):
    monkeypatch.setattr(matching, "_POSTINGS", postings)
    words = ("billing search mail export audit", "reads writes drops locks scans", "orders users events carts files")
    parts = product(*map(str.split, (*words, "hourly nightly weekly monthly")))
    shelf.add(*(f"The {who} worker {does} the {what} table {when}" for who, does, what, when in parts))
    found = added(shelf, "Remind me why the mail worker locks the carts table weekly")
    assert found[0] == "The mail worker locks the carts table weekly"


@pytest.mark.parametrize("log", ["", PASTED], ids=["alone", "after a long log"])
def test_a_failure_gets_its_cure_and_an_ordinary_one_gets_nothing(shelf, log):
    cure = "When npm install stops with ERESOLVE on a peer dependency, pass --legacy-peer-deps"
    shelf.add(*NOTES, cure, "Run npm test before each commit")
    error = "npm ERR! code ERESOLVE\nnpm ERR! unable to resolve dependency tree\nnpm ERR! peer react@17 from ui/kit"
    assert cured(shelf, "npm install", log + error) == [cure]
    assert cured(shelf, "npm test", log + "FAIL src/sum.test.js\nExpected: 3\nReceived: 4") == []
    assert cured(shelf, "cat migrations/lock/notes.txt", "cat: notes.txt: No such file or directory") == []
    assert cured(shelf, "npm install", "") == []


def test_a_note_that_only_says_that_the_command_fails_is_no_cure(shelf):
    shelf.add("npm install fails with ERESOLVE here; pass --legacy-peer-deps.")
    assert cured(shelf, "npm test", "Exit code 1\nFAIL src/a.test.js\nTests: 1 failed, 4 passed") == []


def test_a_failure_whose_words_are_scattered_over_a_long_note_gets_nothing(shelf):
    words = ["gradle", "daemon", "heap", "metaspace", "exhausted", "kotlin", "compiler", "terminated", "abruptly"]
    error = " ".join(words)
    shelf.add(*NOTES, " ".join(f"{FILLER[:450]}. Then {word}." for word in words))
    assert cured(shelf, "gradle", error) == []
    (cure,) = shelf.add(f"{FILLER} Raise the limit when {' '.join(words)}. {FILLER}")
    assert cured(shelf, "gradle", error) == [cure.text]


def test_archived_memories_and_other_projects_are_never_added(shelf):
    shelf.add(memory(MIGRATIONS, project="other"), memory(MIGRATIONS, kind=Kind.EPISODE, status=Status.EXPIRED))
    assert added(shelf, "migration lock timeout") == []
