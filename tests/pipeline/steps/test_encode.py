import pytest

from tests.standin import encodes, labels

LONG = "The kiln must cool before it is opened.\n\n" + "\n".join(
    f"Shelf {n} holds plates of one size." for n in range(80)
)


def test_summary_and_cues_are_stored_and_lead_to_the_memory(m, claude):
    claude.script = [encodes(summary="Let the kiln cool first", cues=["unload the pottery", "b", "c", "one too many"])]
    saved = m.remember(LONG).memory
    assert (saved.summary, saved.cues) == ("Let the kiln cool first", ("unload the pottery", "b", "c"))
    assert m.recall("unload pottery")[0].memory.id == saved.id
    assert claude.data()["notes"][0]["text"] == LONG


def test_a_summary_never_invents_a_value_or_overrules_a_persons(m, claude, load):
    claude.default = encodes(summary="Let it cool for 900 minutes")
    assert m.remember(LONG).memory.summary == "The kiln must cool before it is opened."
    claude.default = encodes(summary="Wedging")
    assert (
        load({"text": "Wedge clay first", "summary": "No air in the clay", "kind": None})[0].summary
        == "No air in the clay"
    )


@pytest.mark.parametrize("cues", [["glaze the bowls"], []])
def test_a_memory_judged_before_cues_existed_is_asked_about_once_and_keeps_its_labels(m, claude, load, cues):
    load({"text": "Celadon needs a reduction firing", "judged_by": "claude", "importance": 8})
    claude.default = encodes(cues=cues, importance=2)
    m.maintain()
    m.maintain()
    assert ([(memory.importance, list(memory.cues)) for memory in m.list()], claude.calls) == ([(8, cues)], 1)


def test_letter_case_is_forgiven_and_one_bad_entry_costs_only_itself(m, claude):
    kinds = ("Decision", "no such kind", " EPISODE")
    claude.script = [lambda data: {"notes": [labels(n, kind=k) for n, k in zip(data["notes"], kinds, strict=True)]}]
    results = m.classify(["We chose Postgres", "Tabs in Makefiles", "The build broke"])
    assert [result.judged_by for result in results] == ["claude", "rules", "claude"]
    assert (results[0].kind, results[2].kind, m.warnings[0].code) == ("decision", "episode", "invalid_reply")


STASH = {"command": "git stash", "path": "", "contains": "", "unless": ["list"]}


def test_a_judge_writes_triggers_and_an_unusable_one_costs_only_itself(m, claude):
    unusable = [{"command": "*"}, {"command": "make", "path": "Makefile"}, {}]
    claude.script = [encodes(triggers=[*unusable, STASH], importance=8)]
    saved = m.remember("Stashing loses the other agent's work").memory.to_json()
    assert (saved["triggers"], saved["importance"]) == ([STASH], 8)


@pytest.mark.parametrize("fields", [{"judged_by": "claude", "cues": ["a cue"]}, {"judged_by": "rules", "pinned": True}])
def test_a_memory_labelled_before_triggers_existed_is_asked_about_once(m, claude, load, fields):
    load({"text": "Stashing loses the other agent's work", "importance": 8} | fields)
    claude.default = encodes(triggers=[STASH], importance=2)
    m.maintain()
    m.maintain()
    assert ([(each.importance, each.to_json()["triggers"]) for each in m.list()], claude.calls) == ([(8, [STASH])], 1)


def test_a_judge_leaves_the_triggers_that_a_person_gave(m, claude, load):
    load({"text": "Stashing loses the other agent's work", "triggers": [STASH], "judged_by": "rules"})
    claude.default = encodes(triggers=[{"command": "git pop"}], cues=["put my changes aside"])
    m.maintain()
    assert [(each.cues, each.to_json()["triggers"]) for each in m.list()] == [(("put my changes aside",), [STASH])]


def test_the_most_important_notes_are_asked_about_first(m, claude, load):
    guessed = {"judged_by": "rules"}
    load(
        guessed | {"text": "Plates are blue", "importance": 2},
        guessed | {"text": "The kiln can explode", "importance": 9},
        guessed | {"text": "Answer briefly", "kind": "preference"},
    )
    claude.default = encodes()
    m.maintain()
    assert [note["text"] for note in claude.data(0)["notes"]] == [
        "Answer briefly",
        "The kiln can explode",
        "Plates are blue",
    ]


def test_a_note_too_long_for_one_request_is_shown_by_its_start_and_its_end(m, claude):
    claude.default = encodes()
    m.remember("窯の記録。" + "皿を焼いた。" * 9000 + "結局、窯は直った。")
    (note,) = claude.data()["notes"]
    assert (note["text"][:5], note["text"][-9:], note["partial"]) == ("窯の記録。", "結局、窯は直った。", True)
    assert len(note["text"].encode()) < 45_000


@pytest.mark.parametrize(
    ("says", "summary"),
    [
        ({}, "The kiln is broken"),
        ({"summary_outdated": True}, "The kiln works"),
        ({"finished": True}, "The kiln works"),
    ],
)
def test_a_followed_notes_description_gives_way_once_its_text_has_overtaken_it(m, claude, tmp_path, says, summary):
    note = tmp_path / "memory" / "kiln.md"
    note.parent.mkdir()
    front = "---\nname: Kiln\ndescription: The kiln is broken\ntype: project\n---\n"
    note.write_text(f"{front}The element failed.\n\nA new one is in, and the kiln works.\n", encoding="utf-8")
    claude.default = encodes(summary="The kiln works", **says)
    m.follow(note.parent)
    assert [(each.summary, each.finished) for each in m.list(archived=True)] == [(summary, "finished" in says)]


def test_an_edited_note_is_judged_again_and_only_once(m, claude):
    claude.default = encodes(importance=9, cues=["fire the kiln"])
    saved = m.remember("The kiln can explode").memory
    m.edit(saved.id, "The kiln can crack a plate")
    claude.default = encodes(importance=4, cues=["load the plates"])
    m.maintain()
    m.maintain()
    assert ([(each.importance, each.cues) for each in m.list()], claude.calls) == ([(4, ("load the plates",))], 2)
