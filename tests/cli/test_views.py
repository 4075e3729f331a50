from tests.support import run

FILLER = "The team went through the backlog and moved several cards. " * 40
ADVICE = "Thumbnails of portrait photos need the EXIF orientation applied."


def test_recall_gives_the_summary_and_passage_and_show_gives_the_rest(load):
    about = {"summary": "Lessons from staging", "cues": ["fix rotated images"], "quote": "they come out sideways"}
    (note,) = load({"text": f"{FILLER}{ADVICE} {FILLER}", "origin": "account", "kind": "episode"} | about)
    found = run("recall", "EXIF orientation").stdout
    assert all(part in found for part in ("Lessons from staging", ADVICE, "Claude's account", f"show {note.id}"))
    assert len(found) < 1000
    shown = run("show", note.id).stdout
    assert all(part in shown for part in (note.text, "Lessons from staging", "fix rotated images", "come out sideways"))


def test_an_end_date_is_shown_and_marked_once_it_is_past():
    assert "until 2026-12-24" in run("remember", "--expires", "2026-12-24", "Deploys are frozen").stdout
    assert "ended 2026-12-24" in run("recall", "deploys", EXOMEMORY_NOW="2026-12-25").stdout
