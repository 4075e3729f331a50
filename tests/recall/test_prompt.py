import pytest

from exomemory.memory import Kind, Status
from exomemory.recall.prompt import relevant
from tests.support import TODAY, memory

MIGRATIONS = "Migrations need the --lock-timeout flag"
INVOICES = "請求書の締め日は毎月25日"
NOTES = (MIGRATIONS, INVOICES, "Go ahead and fix the file first, then continue")
PASTED = "".join(f"12:00:{n % 60} worker-{n} handled request {n * 7919} in {n % 90} ms\n" for n in range(2000))


def added(shelf, prompt, exclude=()):
    found = shelf.read(lambda index: relevant(index, prompt, today=TODAY, projects=["mine"], exclude=exclude))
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


def test_what_was_shown_is_not_added_again(shelf):
    shown, *_ = shelf.add(*NOTES)
    assert added(shelf, "migration lock timeout", exclude={shown.id}) == []


def test_archived_memories_and_other_projects_are_never_added(shelf):
    shelf.add(memory(MIGRATIONS, project="other"), memory(MIGRATIONS, kind=Kind.EPISODE, status=Status.EXPIRED))
    assert added(shelf, "migration lock timeout") == []
