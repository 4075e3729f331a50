"""A value that a text states, and the forms in which another text may state it."""

from typing import NamedTuple


class Value(NamedTuple):
    """`25 MB` needs `25 MB`, and gives both `25 MB` and `25`. With no `needs` it is too vague to insist on."""

    shown: str  # as it was written
    needs: tuple[str, ...]  # another text keeps this value if it gives any of these
    gives: tuple[str, ...]
    bound: str = ""  # of a number: <, <=, >, >= or !=
    operator: bool = False  # the bound was written as a symbol

    @classmethod
    def exact(cls, shown: str, form: str, *also: str) -> "Value":
        return cls(shown, (form,), (form, *also))

    @classmethod
    def vague(cls, shown: str, *gives: str) -> "Value":
        return cls(shown, (), gives)
