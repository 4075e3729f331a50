import pytest

from exomemory import InputError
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
