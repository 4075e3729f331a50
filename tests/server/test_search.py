import re

from exomemory import Exomemory
from exomemory.recall.rendering import units
from tests.delivery.driving import save
from tests.support import repository

FILLER = "The team went through the backlog and moved several cards. " * 40
ADVICE = "Thumbnails of portrait photos need the EXIF orientation applied before resizing."


def test_a_search_gives_summaries_and_passages_in_about_3000_characters(call, load):
    notes = [{"text": f"{FILLER}{ADVICE} Case {n}. {FILLER}", "summary": f"Lesson {n} of staging"} for n in range(30)]
    *_, weak = load(*notes, *(f"Parcel {n} left" for n in range(60)), "Team photos are taken in May")
    text = call("recall", query="EXIF orientation of portrait photos", limit=40)
    assert units(text) < 3200
    assert text.count(ADVICE) == 3 < len(re.findall(r"Lesson \d+ of staging", text))
    assert "more did not fit" in text
    assert weak.id not in call("recall", query="EXIF orientation of portrait photos in Case 7", limit=40)


def test_an_id_gives_a_note_as_it_was_written_in_parts_if_it_must(call, load):
    english, japanese = load("Run:\n\n    make all\n" + FILLER * 12 + "End", "請求書は月末に締める。\n" * 2500 + "以上")
    assert english.text in call("recall", query=english.id)
    first, second = (call("recall", query=japanese.id, part=part) for part in (1, 2))
    assert ("part 1 of 2" in first, "以上" in second, (first + second).count("。\n")) == (True, True, 2500)
    assert "no part 3" in call("recall", query=japanese.id, part=3, fails=True)


def test_a_memory_that_has_ended_is_marked(call, load):
    load({"text": "Deploys are frozen", "expires": "2026-09-30"})
    assert "ended 2026-09-30" in call("recall", query="deploys frozen")
    assert "frozen" not in call("recall")


def test_other_projects_are_searched_only_when_asked_allowed_and_on(call, project, tmp_path, home):
    other = repository(tmp_path / "gallery")
    key = save(ADVICE, other).id
    assert key not in call("recall", query="EXIF orientation")
    assert re.search(rf"\[{key}\] \(.*project .*gallery", call("recall", query="EXIF orientation", all_projects=True))
    assert ADVICE in call("recall", query=key, all_projects=True)
    (home / "config.toml").write_text("cross_project_recall = false\n")
    assert "cross_project_recall" in call("recall", query=key, all_projects=True, fails=True)
    (home / "config.toml").write_text("")
    with Exomemory(cwd=other) as memory:
        memory.off()
    assert all(ADVICE not in call("recall", query=query, all_projects=True) for query in (key, "EXIF orientation"))


def test_the_tools_say_that_memory_is_off(call, project):
    with Exomemory(cwd=project) as memory:
        memory.off()
    for tool, arguments in (("recall", {}), ("remember", {"text": ADVICE}), ("maintain", {})):
        assert "switched off" in call(tool, fails=True, **arguments)
