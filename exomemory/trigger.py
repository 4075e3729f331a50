"""A trigger: the tool calls before which a memory should come to mind.

This runs before every command and edit, so it imports nothing that takes time, not even `re` or `typing`.
"""

from __future__ import annotations

from exomemory.tool_call import Action, simple_commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

MOST_TRIGGERS = 20  # of one memory
_MOST_CHARS = 300  # of each part of a trigger
_MOST_ALTERNATIVES = 64  # that the braces of one glob may stand for
_KEYS = ("command", "path", "contains", "unless")


class BadTrigger(ValueError):
    """A trigger cannot be used. The message says why."""


class Trigger:
    """Exactly one of `command` and `path` is set. Input from outside comes through `checked` or `from_json`."""

    __slots__ = _KEYS

    def __init__(self, command: str = "", path: str = "", contains: str = "", unless: Iterable[str] = ()) -> None:
        self.command = command  # words, each a glob, that occur in this order in one simple command
        self.path = path  # a glob; without a slash it matches a file's name anywhere
        self.contains = contains  # text that the line, or the new text, must also hold
        self.unless = tuple(unless)  # texts that cancel it

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trigger) and self.parts == other.parts

    def __hash__(self) -> int:
        return hash(self.parts)

    def __repr__(self) -> str:
        return f"Trigger{self.parts!r}"

    def __str__(self) -> str:
        return self.written()

    @property
    def parts(self) -> tuple[str, str, str, tuple[str, ...]]:
        return self.command, self.path, self.contains, self.unless

    def with_texts(self, change: Callable[[str], str]) -> Trigger:
        """The trigger with `change` applied to each of its texts, as for masking."""
        command, path, contains = (text and change(text) for text in self.parts[:3])
        return Trigger(command, path, contains, map(change, self.unless))

    def to_json(self) -> dict[str, Any]:
        return {"command": self.command, "path": self.path, "contains": self.contains, "unless": list(self.unless)}

    @classmethod
    def from_json(cls, record: object) -> Trigger:
        """Raises BadTrigger. A part that is missing or null is empty."""
        if isinstance(record, Trigger):
            return record.checked()
        if not isinstance(record, dict) or not record.keys() <= set(_KEYS):
            raise BadTrigger("a trigger is an object with `command` or `path`, and optionally `contains` and `unless`")
        command, path, contains, unless = ("" if record.get(key) is None else record[key] for key in _KEYS)
        exceptions = unless if isinstance(unless, list | tuple) else [unless]
        if not all(isinstance(text, str) for text in (command, path, contains, *exceptions)):
            raise BadTrigger("a trigger's `command`, `path` and `contains` are texts, and `unless` is a list of texts")
        return cls(command, path, contains, exceptions).checked()

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        """Pydantic saves the memories of a pending question, and reads them back."""
        from pydantic_core import core_schema

        saved = core_schema.plain_serializer_function_ser_schema(cls.to_json)
        return core_schema.no_info_plain_validator_function(lambda record: cls(**record), serialization=saved)

    def written(self, quote: Callable[[str], str] = str) -> str:
        """As a person reads and types it: `command git push --force*; unless --force-with-lease`."""
        clauses = [*zip(_KEYS[:3], self.parts[:3], strict=True), *(("unless", text) for text in self.unless)]
        return "; ".join(f"{key} {quote(text)}" for key, text in clauses if text)

    @classmethod
    def read(cls, written: str, unquote: Callable[[str], str] = str) -> Trigger:
        """The inverse of `written`. Words with no key before them are a command. Raises BadTrigger."""
        record: dict[str, Any] = {"unless": []}
        for clause in filter(None, map(str.strip, written.split(";"))):
            key, *rest = clause.split(None, 1)
            key, text = key.lower().rstrip(":："), "".join(rest)
            if key not in _KEYS:
                in_quotes = clause[0] + clause[-1] in ('""', "「」") and clause.count('"') <= 2
                key, text = "command", clause[1:-1] if in_quotes else clause
            if len(text) > 2 and text[0] == text[-1] == "`":
                text = text[1:-1]
            if key == "unless":
                record[key].append(unquote(text))
            elif key in record:
                raise BadTrigger(f"{written.strip()!r} gives `{key}` twice; put a comma between two triggers")
            else:
                record[key] = unquote(text)
        return cls.from_json(record)

    def checked(self) -> Trigger:
        """The trigger in its tidy form. Raises BadTrigger if it could never match, or would match nearly everything."""
        command, path = self.command.strip(), self.path.strip().replace("\\", "/")
        contains = self.contains if self.contains.strip() else ""
        trigger = Trigger(command, path, contains, dict.fromkeys(text for text in self.unless if text.strip()))
        if bool(command) == bool(path):
            raise BadTrigger("a trigger has either a `command` or a `path`, and not both")
        if max(map(len, (command, path, contains, *trigger.unless))) > _MOST_CHARS:
            raise BadTrigger(f"each part of a trigger has at most {_MOST_CHARS} characters")
        if command and len(simple_commands(command)) != 1:
            raise BadTrigger(f"{command!r} is not one simple command; give one, and put the rest in `contains`")
        if any(text.casefold() in f"{command}\n{contains}".casefold() for text in trigger.unless):
            raise BadTrigger(f"the trigger “{trigger}” is always cancelled by its own `unless`")
        if len(contains.strip().encode()) < 3 and not trigger.is_narrow:
            what = "command; name the program" if command else "file; name a folder, a file or an extension"
            raise BadTrigger(f"the trigger “{trigger}” matches nearly every {what}, or add `contains`")
        return trigger

    @property
    def globs(self) -> list[str]:
        return _alternatives(self.path) if self.path else [self.command]

    @property
    def is_narrow(self) -> bool:
        """Whether its command or its path names something, and is not all wildcards."""
        least = 2 if self.command and literals(self.command) != [self.command] else 1
        return all(sum(map(str.isalnum, "".join(literals(glob)))) >= least for glob in self.globs)

    @property
    def needle(self) -> str:
        """Text in lower case that every matching line or path holds, by which most calls are ruled out at once."""
        if self.path:
            pieces = [name for piece in literals(self.path.partition("{")[0]) for name in piece.split("/")]
        else:
            plain = "".join(" " if char in "'\"\\" else char for char in self.command)
            pieces = [word.removeprefix("./") for piece in literals(plain) for word in piece.split()]
        return max((piece for piece in pieces if piece != "."), key=len, default="").casefold()

    def matches(self, action: Action) -> bool:
        if bool(self.path) != bool(action.path) or self.contains.casefold() not in action.folded:
            return False
        if any(text.casefold() in action.folded for text in self.unless):
            return False
        if self.path:
            # People and models write `src/*.py` for all the code under src, and leave the narrowing to `contains`.
            at_any_depth = self.contains and "/" in self.path and not action.path.startswith(("/", "~/"))
            return self.covers(action.path) or bool(at_any_depth and _word_matches(self.path, action.path))
        wanted = simple_commands(self.command.casefold() if action.powershell else self.command)
        return any(_occur_in_order(wanted[0], words) for words in action.commands)

    def covers(self, path: str) -> bool:
        """Whether `path` is one of the trigger's files, whatever is written to it."""
        return bool(self.path) and any(_path_matches(glob, path) for glob in self.globs)


def triggers_from_json(records: object) -> tuple[Trigger, ...]:
    """A list of triggers from outside, checked. Raises BadTrigger."""
    listed = records if isinstance(records, list | tuple) else [records]
    triggers = tuple(dict.fromkeys(map(Trigger.from_json, listed)))
    if len(triggers) > MOST_TRIGGERS:
        raise BadTrigger(f"a memory has at most {MOST_TRIGGERS} triggers; split it")
    return triggers


def usable(triggers: Iterable[Trigger]) -> tuple[Trigger, ...]:
    """Those that pass the check. This is for triggers that nobody can be asked to correct, such as a model's."""
    kept = []
    for trigger in triggers:
        try:
            kept.append(trigger.checked())
        except BadTrigger:
            continue
    return tuple(dict.fromkeys(kept))[:MOST_TRIGGERS]


def literals(glob: str) -> list[str]:
    """The pieces of `glob` between its wildcards. Whatever it matches holds them all."""
    first, *rest = glob.split("[")
    plain = "*".join([first, *(piece.partition("]")[2] for piece in rest)])
    return [piece for piece in plain.replace("?", "*").split("*") if piece]


def _word_matches(glob: str, word: str) -> bool:
    if glob in (word, "*"):  # equal also where brackets are part of a name, as in `app/[id]/page.tsx`
        return True
    pieces = literals(glob)
    if pieces == [glob] or not all(piece in word for piece in pieces):
        return False
    from fnmatch import fnmatchcase

    return fnmatchcase(word, glob)


def _occur_in_order(globs: Sequence[str], words: Sequence[str]) -> bool:
    """The program is the same wherever it is installed: `.venv/bin/pytest` is `pytest`."""
    program = next((word for word in words if "=" not in word), "")
    bare = program.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
    spellings = ({word, word.removeprefix("./"), bare if word is program else word} for word in words)
    return all(
        any(_word_matches(glob.removeprefix("./"), each) for word in spellings for each in word) for glob in globs
    )


def _alternatives(glob: str) -> list[str]:
    """`*.{ts,tsx}` stands for `*.ts` and `*.tsx`."""
    done: list[str] = []
    todo = [glob]
    while todo and len(done) < _MOST_ALTERNATIVES:
        before, closed, after = (each := todo.pop()).partition("}")
        before, opened, inside = before.rpartition("{")
        if opened and closed and "," in inside:
            todo += [before + choice + after for choice in inside.split(",")]
        else:
            done.append(each)
    return done


def _path_matches(glob: str, path: str) -> bool:
    """`*` stays within one name, `**` is any number of folders, and a folder covers all that is in it."""
    names = path.removeprefix("/").split("/")
    if path.startswith(("/", "~/")) and not glob.startswith(("/", "~/")):  # outside the repository
        return glob == names[-1]
    if "/" not in glob:
        return _word_matches(glob, names[-1])
    starts = {0}  # how many of the names the glob so far may stand for
    for part in (part for part in glob.split("/") if part not in ("", ".")):
        if part == "**" and starts:
            starts = set(range(min(starts), len(names)))
        else:
            starts = {at + 1 for at in starts if at < len(names) and _word_matches(part, names[at])}
    return bool(starts)
