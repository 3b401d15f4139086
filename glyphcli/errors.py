"""Errors meant for users."""

from collections.abc import Iterable
from difflib import get_close_matches


class GlyphError(ValueError):
    """Bad input. The message names the file, the row, the cause and the fix; the CLI exits 2."""


class MissingColumnError(GlyphError):
    """A column that was asked for by name is not in the file."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt `word`, or else all of them."""
    names = list(choices)
    close = get_close_matches(word, names, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."


def require(condition: object, message: str) -> None:
    if not condition:
        raise GlyphError(message)
