import json

import pytest

from exomemory.background import consent
from tests import standin
from tests.delivery import driving

KILN = "The kiln controller drops its schedule on a restart. " + "Export the schedule first. " * 30 + "Code 7Q."
GLAZE = "The kiln controller must cool for an hour before glaze goes in"
PROMPT = "Restart the kiln controller"
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def picking(*entries):
    return {"picks": [entry if isinstance(entry, dict) else {"id": entry} for entry in entries]}


@pytest.fixture
def notes(load):
    return load(KILN, GLAZE, "The kiln shelves were washed in May", *(f"Parcel {n} left the depot" for n in range(20)))


def test_a_picked_note_comes_whole_and_is_logged_once_claude_has_it(m, notes, talk):
    talk.model.script = [picking(notes[0].id)]
    (pick,) = talk.prompt(PROMPT)
    data = talk.model.data()
    assert (list(data), data["prompt"]) == (["prompt", "candidates"], PROMPT)
    assert {each["id"] for each in data["candidates"]} == {note.id for note in notes[:3]}
    assert (KILN in pick["text"], m.log()) == (True, [])
    talk.picker.note_given(pick["id"])
    assert [(each.moment, list(each.ids)) for each in m.log()] == [("pick", [notes[0].id])]
    talk.prompt(PROMPT)
    assert notes[0].id not in talk.model.requests[-1]["prompt"]


def test_only_two_ids_count_and_only_those_of_the_shortlist(notes, talk):
    ids = [note.id for note in notes]
    talk.model.script = [picking(ids[5], "invented", ids[1], ids[1], ids[0], ids[2])]
    (pick,) = talk.prompt(PROMPT)
    assert [key for key in ids if key in pick["text"]] == ids[:2]


def test_a_long_note_comes_as_the_part_that_the_judge_points_to(load, talk):
    filler = "\n".join(f"Step {n} of the weekly round is written on the board by the door." for n in range(50))
    (note,) = load(f"{PROMPT} from the panel.\n{filler}\nThe thermocouple reads forty degrees low.\n{filler}")
    talk.model.script = [picking(note.id), picking({"id": note.id, "look_for": "thermocouple reading"})]
    (plain,), (pointed,) = talk.prompt(PROMPT), talk.prompt(PROMPT)
    assert ["thermocouple reads forty" in each["text"] for each in (plain, pointed)] == [False, True]
    assert all(1200 < len(each["text"]) < 2100 for each in (plain, pointed))


def test_a_pick_whose_turn_has_ended_is_dropped(notes, talk):
    talk.model.script = [lambda data: talk.tell("turn-end") and picking(notes[0].id)]
    assert (talk.prompt(PROMPT), talk.model.calls) == ([], 1)


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        ("thanks!", "composer"),
        ("ありがとう", "composer"),
        (PROMPT, "task-notification"),
        (f"<task-notification>{PROMPT}</task-notification>", "composer"),
    ],
)
def test_small_talk_and_what_the_user_did_not_type_are_not_sent(notes, talk, text, origin):
    assert (talk.prompt(text, origin), talk.model.calls) == ([], 0)


def test_a_prompt_is_sent_masked_and_without_what_was_pasted(notes, talk):
    talk.prompt(f"{PROMPT} with {SECRET}\n```\nthe customer list\n```")
    sent = talk.model.requests[0]["prompt"]
    assert (PROMPT in sent, SECRET[:12] in sent, "customer" in sent) == (True, False, False)


def test_a_muted_note_and_one_that_the_prompt_hook_gave_whole_are_not_offered(m, notes, talk):
    m.mute(notes[0].id)
    assert GLAZE in driving.prompt("how long must the kiln controller cool before glaze goes in?", session_id="this")
    talk.prompt(PROMPT)
    assert [each["id"] for each in talk.model.data()["candidates"]] == [notes[2].id]


def test_picks_have_their_own_switch(home, notes, talk):
    consent.decide(home, on=None, picks=False)
    assert (talk.prompt(PROMPT), talk.model.calls) == ([], 0)
    assert talk.work()


def test_after_a_failure_the_next_prompt_is_not_sent(notes, talk):
    talk.model.script = [standin.failure(529)]
    assert (talk.prompt(PROMPT), talk.prompt(PROMPT), talk.model.calls) == ([], [], 1)


@pytest.mark.parametrize("words", ['Restart the "kiln" controller.\n', "窯の制御装置を再起動する。"])
def test_a_request_stays_under_2000_tokens_at_three_bytes_each(load, talk, words):
    load(*({"text": f"{n} {words * 200}", "summary": f"{n} {words * 5}"} for n in range(10)))
    talk.prompt(words * 300)
    (request,) = talk.model.requests
    assert len(talk.model.data()["candidates"]) == 8
    assert len((request["system"] + request["prompt"] + json.dumps(request["schema"])).encode()) < 5850
