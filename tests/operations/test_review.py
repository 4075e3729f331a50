from dataclasses import replace

import pytest

from exomemory import InputError
from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy
from exomemory.pipeline import proposals
from exomemory.pipeline.steps.merge.resolve import merged
from exomemory.sources.corpus import Corpus
from tests.standin import confirming
from tests.support import write_jsonl

ALIKE = [
    {"text": "The worker pool size is 8.", "date": "2026-03-01"},
    {"text": "The worker pool size is 16.", "date": "2026-06-01"},
]


@pytest.fixture
def proposal(m, load):
    load(*ALIKE)
    (proposal,) = m.maintain().proposals
    return proposal


def test_a_proposal_changes_nothing_until_it_is_accepted(m, proposal):
    assert (len(m.list()), m.review().proposals) == (2, [proposal])
    report = m.review(accept=[proposal.id])
    assert (report.proposals, [memory.text for memory in m.list()]) == ([], [ALIKE[1]["text"]])
    m.undo()
    assert len(m.list()) == 2


def test_a_rejected_proposal_does_not_return(m, proposal):
    m.review(reject=[proposal.id])
    m.recall("worker pool")
    assert (m.maintain().proposals, m.consolidate().proposals, m.review().proposals) == ([], [], [])
    assert len(m.list()) == 2


def test_an_edited_proposal_takes_the_users_text(m, proposal):
    m.review(edit={proposal.id: "The pool grew from 8 to 16 workers."})
    assert [(memory.text, memory.judged_by) for memory in m.list()] == [("The pool grew from 8 to 16 workers.", "user")]


def test_a_proposal_about_a_changed_memory_is_dropped(m, proposal):
    m.edit(proposal.ids[0], "The mail pool size is 8.")
    with pytest.raises(InputError, match="no waiting proposal"):
        m.review(accept=[proposal.id])


def test_proposals_about_files_can_be_accepted_too(m, tmp_path):
    path = write_jsonl(tmp_path / "notes.jsonl", ALIKE)
    (proposal,) = m.consolidate(path).proposals
    m.consolidate(path, out=tmp_path / "out.jsonl", accept=[proposal.id])
    assert m.review().proposals == []
    m.consolidate(path, apply=True)
    m.review(accept=[proposal.id])
    assert path.read_text() == (tmp_path / "out.jsonl").read_text()
    assert "is 8" not in path.read_text()


def test_two_accepted_proposals_about_one_note_never_lose_a_text(m, claude, tmp_path):
    texts = [f"The {name} cache is cleared at night" for name in ("page", "image", "font")]
    path = write_jsonl(tmp_path / "notes.jsonl", [{"text": text} for text in texts])
    memories = {memory.text: memory for memory in Corpus(m._work, path).memories}
    first, *others = (memories[text] for text in texts)
    offers = [merged([first, other], f"{first.text}. {other.text}", JudgedBy.CLAUDE, "", ()) for other in others]
    proposals.keep(m._work, offers, str(path))
    report = m.consolidate(path, apply=True, accept=[offer.id for offer in offers])
    assert (len(report.changes), len(report.rejected), claude.calls) == (1, 1, 1)
    assert all(text in path.read_text() for text in texts)


def test_an_accepted_merge_keeps_what_its_sources_gained_meanwhile(m, load):
    load({"text": "Tags are signed.", "pinned": True}, "Tags are signed. The key is in the vault.")
    (proposal,) = m.maintain().proposals
    m.remember("Tags are signed", importance=10, tags=["git"])
    m.review(accept=[proposal.id])
    assert [(memory.importance, memory.tags) for memory in m.list()] == [(10, ("git",))]


def test_rejecting_a_shortening_does_not_stop_expiry(m, load):
    (old,) = load({"text": "Something happened", "kind": "episode", "date": "2026-01-01"})
    proposals.decline(m._work, [Change.succeed(Op.SHORTEN, [old], replace(old, id="short"), "", JudgedBy.CLAUDE)])
    assert [change.op for change in m.maintain().changes] == ["expire"]


def newer_wins(data):
    old, new = (each["id"] for each in data["groups"][0])
    return {"duplicates": [], "updates": [{"outdated": [old], "current": new, "reason": "newer"}]}


def test_a_replacement_that_was_undone_returns_only_as_a_proposal(m, claude, load):
    load(*ALIKE)
    claude.default = confirming(newer_wins)
    assert m.maintain().changes
    m.undo()
    report = m.maintain()
    assert (report.changes, len(report.proposals), len(m.list())) == ([], 1, 2)
    assert (m.maintain().proposals, claude.calls) == (report.proposals, 4)


def test_a_dropped_proposal_is_judged_afresh(m, claude, load):
    old, _ = load(ALIKE[0] | {"pinned": True}, ALIKE[1])
    claude.default = confirming(newer_wins)
    assert m.maintain().proposals
    m.unpin(old.id)
    assert m.review().proposals == []
    m.pin(old.id)
    assert (len(m.maintain().proposals), claude.calls) == (1, 2)


def test_the_same_pair_in_two_files_is_two_proposals(m, tmp_path):
    text = "- Visitors sign the book at the front desk\n- Visitors always sign the book at the front desk\n"
    files = [tmp_path / name / "CLAUDE.md" for name in "ab"]
    for file in files:
        file.parent.mkdir()
        file.write_text(text)
    first, second = (m.consolidate(file, apply=True).proposals[0] for file in files)
    assert [change.id for change in m.review(accept=[second.id]).proposals] == [first.id]
    assert [file.read_text() == text for file in files] == [True, False]
    m.review(reject=[first.id])
    m.undo()
    assert [len(m.consolidate(file).proposals) for file in files] == [0, 1]
