"""An input that is too large to hold at once is imported in pieces, with the same result."""

import json
from dataclasses import replace

import pytest

from exomemory import Exomemory, InputError
from exomemory.limits import STREAMED_BYTES
from exomemory.sources.formats import pieces
from tests.support import markdown, write_jsonl


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "_AT_ONCE_BYTES", 0)
    monkeypatch.setattr(pieces, "_PIECE_NOTES", 4)


@pytest.mark.parametrize("name", ["all.jsonl", "all"])
def test_an_export_is_restored_whole_as_one_run(m, tmp_path, small_pieces, name):
    m.import_from(write_jsonl(tmp_path / "in.jsonl", [{"text": f"Shelf {number} holds 皿"} for number in range(9)]))
    m.forget(m.list()[0].id)
    m.export(path := tmp_path / name)
    assert len(list(pieces.read(path))) > 2
    with Exomemory(tmp_path / "copy") as copy:
        copy.init()
        before = markdown(copy.home)
        assert (copy.import_from(path).added, len(copy.history())) == (9, 1)
        assert {replace(x, seq=0) for x in copy.list(archived=True)} == {
            replace(x, seq=0) for x in m.list(archived=True)
        }
        assert copy.import_from(path).duplicates == 9
        copy.undo()
        assert markdown(copy.home) == before


def test_records_are_not_cut_repeats_are_found_and_faults_keep_their_lines(m, tmp_path, small_pieces):
    records = [json.dumps({"text": f"Shelf {number % 7}"}, indent=1) for number in range(9)]
    (path := tmp_path / "in.jsonl").write_text("\r\n".join([*records, "{nope"]))
    done = m.import_from(path)
    assert (done.added, done.duplicates, [problem.line for problem in done.problems]) == (7, 2, [28])


def test_past_a_limit_nothing_is_saved_and_the_limit_is_named(m, home, tmp_path, small_pieces, monkeypatch):
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": f"Shelf {number}"} for number in range(9)])
    monkeypatch.setattr(pieces, "STREAMED_LINES", 8)
    with pytest.raises(InputError, match="limit of 8 records"):
        m.import_from(path)
    with path.open("ab") as file:
        file.truncate(STREAMED_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        m.import_from(path)
    assert not home.exists()


@pytest.mark.parametrize("field", [{"origin": "slack"}, {"expires": 1767225600}, {"quote": {}}, {"cues": 3}])
def test_another_tools_field_with_the_name_of_a_later_one_refuses_no_record(m, tmp_path, field):
    done = m.import_from(write_jsonl(tmp_path / "in.jsonl", [{"text": "Uploads time out", **field}]))
    assert (done.added, done.problems, m.list()[0].expires) == (1, (), None)
