"""What can go wrong, and how it is told: errors stop a command, notices and problems do not."""

from typing import NamedTuple


class ExomemoryError(Exception):
    """An operation failed and changed nothing. `code` is stable; the message is for people."""

    exit_code = 1

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class InputError(ExomemoryError):
    """The caller's input cannot be used."""

    exit_code = 2


class Notice(NamedTuple):
    """A warning: the operation went on, and the user should know this."""

    code: str
    message: str


class Problem(NamedTuple):
    """A fault at one place in a file. `line` counts from 1."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


def file_error(action: str, path: object, cause: OSError) -> ExomemoryError:
    """One line for a failed `read` or `write`, naming the path and the system's reason."""
    return ExomemoryError(f"{action}_failed", f"cannot {action} {path}: {cause.strerror or cause}")
