import os

import pytest

from exomemory.recall.staleness import check, stamp
from tests.support import memory

NOTE = "Rate limits are set in config/limits.toml"


@pytest.fixture
def root(tmp_path):
    for name in ("config/limits.toml", "docs/設計.md", "docs/road map.md", "Makefile", ".git/config", "../outside.txt"):
        path = tmp_path / "repo" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"limit = 1\n")
    return tmp_path / "repo"


def named(text, root):
    return [stamped.rpartition("@")[0] for stamped in stamp(text, root)]


def codes(saved, root):
    return [notice.code for notice in check(saved, root)]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("See config/limits.toml.", "config/limits.toml"),
        ("See `./config/limits.toml:12`, and (config/limits.toml)", "config/limits.toml"),
        ("See config\\limits.toml", "config/limits.toml"),
        ("上限はconfig/limits.tomlで設定する", "config/limits.toml"),
        ("仕様はdocs/設計.mdにある", "docs/設計.md"),
        ("Plans are in `docs/road map.md`", "docs/road map.md"),
        ("The Makefile needs tabs", "Makefile"),
    ],
)
def test_a_named_file_is_stamped_once(root, text, path):
    assert named(text, root) == [path]


@pytest.mark.parametrize("text", ["Prefer small commits", "Use and/or sparingly", "See config/ and no.py", "`a\0.b`"])
def test_a_text_that_names_no_file_has_no_stamp(root, text):
    assert stamp(text, root) == ()


def test_a_file_that_is_gone_warns_until_it_is_back(root):
    saved = memory(NOTE, files=stamp(NOTE, root))
    (root / "config/limits.toml").unlink()
    [notice] = check(saved, root)
    assert (notice.code, "config/limits.toml" in notice.message) == ("file_gone", True)
    (root / "config/limits.toml").write_bytes(b"limit = 1\n")
    assert codes(saved, root) == []


def test_new_content_warns_but_a_new_time_or_line_end_does_not(root):
    saved = memory(NOTE, files=stamp(NOTE, root))
    (root / "config/limits.toml").write_bytes(b"limit = 1\r\n")
    os.utime(root / "config/limits.toml", (1, 1))
    assert codes(saved, root) == []
    (root / "config/limits.toml").write_bytes(b"limit = 2\n")
    assert codes(saved, root) == ["file_changed"]


def test_a_change_at_the_end_of_a_large_file_warns(root):
    (root / "data.bin").write_bytes(bytes(3_000_000))
    saved = memory("data.bin", files=stamp("data.bin", root))
    (root / "data.bin").write_bytes(bytes(2_999_999) + b"x")
    assert codes(saved, root) == ["file_changed"]


def test_nothing_outside_the_working_files_is_read(root):
    (root / "link.txt").symlink_to(root.parent / "outside.txt")
    os.mkfifo(root / "pipe.txt")
    assert named(f"../outside.txt {root.parent}/outside.txt link.txt pipe.txt .git/config", root) == []
    assert named(f"{root}/Makefile", root) == ["Makefile"]
    assert codes(memory("x", files=("../outside.txt@0", "link.txt@0", "no stamp")), root) == []


def test_a_text_full_of_names_stamps_a_bounded_number(root):
    for n in range(50):
        (root / f"{n}.py").touch()
    assert len(stamp(" ".join(f"{n}.py" for n in range(12_000)), root)) == 20
