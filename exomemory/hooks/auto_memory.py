"""Which imported memories Claude Code puts into the conversation by itself."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from exomemory.memory import Memory
from exomemory.project import find_checkout

# How much of auto memory's MEMORY.md Claude Code loads.
_LINES = 200
_BYTES = 25_000


def already_loaded(folder: Path) -> Callable[[Memory], bool]:
    """A test for the memories imported from a note that auto memory's index still lists, or from that index itself."""

    @cache
    def loaded() -> tuple[Path, str]:
        from exomemory.formats.claude_code import auto_memory_folder, config_folder

        checkout = find_checkout(folder)
        notes = auto_memory_folder(checkout.main if checkout else folder).resolve()
        if _switched_off(config_folder(), {folder, checkout.root, checkout.main} if checkout else {folder}):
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


def _switched_off(config: Path, roots: Iterable[Path]) -> bool:
    """Any setting that says so counts, whichever prevails: a memory shown twice does less harm than one never shown."""
    user = config / "settings.json"
    own = [root / ".claude" / name for root in roots for name in ("settings.json", "settings.local.json")]
    for settings in (user, *own):
        with suppress(OSError, ValueError, AttributeError, RecursionError):
            if json.loads(settings.read_bytes()).get("autoMemoryEnabled") is False:
                return True
    return os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower() not in ("", "0", "false")
