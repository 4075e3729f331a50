"""Which imported or followed memories Claude Code puts into the conversation by itself."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from exomemory.memory import Memory

# How much of auto memory's MEMORY.md Claude Code loads.
_LINES = 200
_BYTES = 25_000


def already_loaded(folder: Path) -> Callable[[Memory], bool]:
    listed, instructed = _in_auto_memory(folder), _in_instructions(folder)
    return lambda memory: listed(memory) or instructed(memory)


def _in_instructions(folder: Path) -> Callable[[Memory], bool]:
    """A test for the memories that CLAUDE.md, one of its kin or an unscoped rule says as it now stands."""

    @cache
    def loaded() -> tuple[dict[str, str], dict[str, set[str]]]:
        from exomemory.delivery.instructions import lines_by_file_name, loaded_files

        return (files := loaded_files(folder)), lines_by_file_name(files)

    def test(memory: Memory) -> bool:
        if not memory.source:
            return False
        files, by_name = loaded()
        if (lines := by_name.get(os.path.basename(memory.source))) is None:
            return False
        from exomemory.delivery.file_lines import holds

        # A secret is masked in the memory, and not in its file.
        return holds(lines, memory) or (memory.followed and memory.source in files and "[masked:" in memory.text)

    return test


def _in_auto_memory(folder: Path) -> Callable[[Memory], bool]:
    """A test for the memories imported from a note that auto memory's index still lists, or from that index itself."""

    @cache
    def loaded() -> tuple[Path, str]:
        from exomemory.claude_code import auto_memory_folder

        notes = auto_memory_folder(folder).resolve()
        if _switched_off(folder):
            return notes, ""
        try:
            with (notes / "MEMORY.md").open("rb") as file:
                return notes, "\n".join(file.read(_BYTES).decode("utf-8", "replace").splitlines()[:_LINES])
        except OSError:
            return notes, ""

    def test(memory: Memory) -> bool:
        if memory.pinned or memory.derived or not memory.source:
            return False
        notes, index = loaded()
        if not index or not Path(memory.source).is_relative_to(notes):
            return False
        name = Path(memory.source).relative_to(notes).as_posix()
        return memory.text in index if name == "MEMORY.md" else f"({name})" in index or f"(./{name})" in index

    return test


def _switched_off(folder: Path) -> bool:
    """Any setting that says so counts, whichever prevails: a memory shown twice does less harm than one never shown."""
    from exomemory.claude_code import read_object, settings_files

    if any(read_object(file).get("autoMemoryEnabled") is False for file in settings_files(folder)):
        return True
    return os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower() not in ("", "0", "false")
