from exomemory.memory import Status
from exomemory.recall.nearest import nearest
from tests.support import memory


def near(shelf, text, **options):
    return [each.text for each in shelf.read(lambda index: nearest(index, text, ["mine"], **options))]


def test_the_memory_that_a_note_updates_comes_first(shelf):
    shelf.add("CI runs on Node 20", "金曜はデプロイしない", *(f"Job {n} runs on the CI cluster" for n in range(200)))
    assert near(shelf, "CI runs on Node 22")[0] == "CI runs on Node 20"
    assert near(shelf, "金曜もデプロイする") == ["金曜はデプロイしない"]
    assert len(near(shelf, "CI cluster", limit=7)) == 7


def test_only_active_memories_in_scope_are_near(shelf):
    shelf.add(memory("port 4000", project="mine"), memory("dev port 3000", status=Status.FORGOTTEN))
    shelf.add(*(memory(f"dev port {n}", project="other") for n in range(100)))
    assert near(shelf, "The dev port is 5000") == ["port 4000"]


def test_nothing_is_near_in_an_empty_store_or_to_a_note_without_words(shelf):
    assert near(shelf, "anything") == []
    shelf.add("The dev port is 4000")
    assert near(shelf, "it is ...") == []


def test_a_very_long_note_is_compared_by_its_beginning(shelf):
    shelf.add("The dev port is 4000", "Other")
    assert near(shelf, "The dev port moved. " + " ".join(f"w{n}" for n in range(12_000)))[0] == "The dev port is 4000"


def test_a_memory_that_shares_only_a_word_can_be_left_out(shelf):
    shelf.add("The staging database is Postgres 15", "Lunch is in the staging area behind the kitchen")
    note = "The staging database was upgraded to Postgres 16"
    assert len(near(shelf, note)) == 2
    assert near(shelf, note, related_only=True) == ["The staging database is Postgres 15"]
