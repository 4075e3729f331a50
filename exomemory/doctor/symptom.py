"""What a check finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from exomemory.text.secrets import mask

Level = Literal["problem", "note"]  # a note is worth knowing, and nothing is broken
FIX = "run `exomemory doctor --fix`"


@dataclass(frozen=True)
class Symptom:
    code: str
    message: str
    cure: str
    file: Path | None = None
    line: int | None = field(default=None, compare=False)  # mending one finding moves the lines of the others
    level: Level = "problem"
    mend: Callable[[], object] | None = field(default=None, compare=False)  # findings may share one

    def to_json(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "level": self.level,
            "message": mask(self.message).text,  # it may quote a damaged value
            "cure": self.cure,
            "file": self.file and str(self.file),
            "line": self.line,
            "fixable": self.mend is not None,
        }
