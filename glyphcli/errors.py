"""Errors meant for users."""

from collections.abc import Iterable
from difflib import get_close_matches


class GlyphError(ValueError):
    """Bad input. The message names the file, the row, the cause and the fix; the CLI exits 2."""


class UnclearEncodingError(GlyphError):
    def __str__(self) -> str:
        return (
            f"{self.args[0]}: the encoding is unclear, as the text is short, or has a damaged or rare character. "
            "Name it with --encoding, such as cp932, cp950, gbk or utf-8; then any damage is named by its line."
        )


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to a misspelt `word`, or else all of them."""
    names = list(choices)
    close = get_close_matches(word, names, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."


def require(condition: object, message: str) -> None:
    if not condition:
        raise GlyphError(message)
