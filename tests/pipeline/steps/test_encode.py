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
    assert claude.data()["notes"][0]["partial"]
    assert len(claude.data()["notes"][0]["text"]) < len(LONG) / 3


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
