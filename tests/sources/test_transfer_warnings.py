import pytest

from exomemory.sources import output


@pytest.mark.parametrize("name", ["all.jsonl", "all"])
@pytest.mark.parametrize(("limit", "warned"), [(100, True), (10_000, False)])
def test_an_export_too_large_to_import_says_how_to_read_it_back(m, tmp_path, monkeypatch, name, limit, warned):
    m.remember("The kiln is old.")
    monkeypatch.setattr(output, "STREAMED_BYTES", limit)
    assert m.export(tmp_path / name) == 1
    assert any("to read it back" in warning.message for warning in m.warnings) == warned


def test_a_dead_link_in_the_index_is_reported_once(m, tmp_path):
    (folder := tmp_path / "memory").mkdir()
    (folder / "MEMORY.md").write_text("- [Kiln](kiln.md)\n- [Clay](clay.md)\n")
    (folder / "kiln.md").write_text("The kiln is old.\n")
    assert [finding.code for finding in m.consolidate(folder).findings] == ["dead_link"]
    assert not [warning for warning in m.warnings if "clay.md" in warning.message]
