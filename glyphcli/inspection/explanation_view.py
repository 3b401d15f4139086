"""An explanation in colour: blue speaks for the label, orange against it."""

import io
import sys
import unicodedata
from pathlib import Path

from glyphcli import tables
from glyphcli.console import printable
from glyphcli.inspection.explanation import Explanation
from glyphcli.spelling.edits import Edit

_FOR, _AGAINST = (66, 146, 235), (240, 134, 40)
_COLUMNS = 24
_DRAWN_CHARACTERS = 480


def colour(shade: float) -> str:
    """A background that black text stays legible on."""
    channels = (round(255 + (channel - 255) * abs(shade)) for channel in (_FOR if shade > 0 else _AGAINST))
    return "#" + "".join(f"{channel:02x}" for channel in channels)


def as_terminal(result: Explanation, *, styled: bool) -> str:
    from rich.console import Console
    from rich.text import Text

    buffer = io.StringIO()
    console = Console(file=buffer, force_terminal=styled and sys.stdout.isatty(), soft_wrap=True)
    console.print(Text(f"{printable(result.label)} ({result.score:.3f})", style="bold"))
    characters = zip(result.text, result.shades(), strict=True)
    console.print(Text.assemble(*((printable(each), f"black on {colour(shade)}") for each, shade in characters)), "\n")
    phrases = [
        [side, phrase.text, f"{phrase.start}–{phrase.end}", f"{phrase.weight:+.2f}"]
        for side, group in (("for", result.phrases), ("against", result.phrases_against))
        for phrase in group
    ]
    shown = [tables.Table("Strongest phrases", ["", "phrase", "offsets", "weight"], phrases, 2)]
    if result.edits:
        edits = [[_in_words(edit), edit.kind, f"{edit.start}–{edit.end}"] for edit in result.edits]
        shown.append(tables.Table("How it was read", ["read", "kind", "offsets"], edits, 2))
    return buffer.getvalue() + tables.as_terminal(shown, styled=styled)


def _in_words(edit: Edit) -> str:
    typed = edit.typed if edit.read or _shows(edit.typed) else " ".join(f"U+{ord(each):04X}" for each in edit.typed)
    return f"{typed} as {edit.read if edit.read != ' ' else 'a space'}" if edit.read else f"{typed} dropped"


def _shows(text: str) -> bool:
    return any(unicodedata.category(character)[0] not in "CMZ" for character in text)


def save_picture(result: Explanation, path: Path) -> None:
    """A cell for each character, with what it was read as below it."""
    from matplotlib.patches import Rectangle

    from glyphcli.inspection.figures import figure, plain

    text = result.text[:_DRAWN_CHARACTERS]
    columns, lines = max(min(len(text), _COLUMNS), 12), -(-len(text) // _COLUMNS)
    respellings = result.readings()
    with figure(path, 1, 1, (0.4 * columns, 0.72 * lines + 0.45)) as grid:
        axes = grid[0, 0]
        for offset, (character, shade) in enumerate(zip(text, result.shades(), strict=False)):
            x, y = offset % _COLUMNS, 1.8 * (offset // _COLUMNS)
            axes.add_patch(Rectangle((x, y), 1, 1, facecolor=colour(shade), edgecolor="white"))
            drawn = plain(character).strip()
            axes.text(x + 0.5, y + 0.55, drawn, ha="center", va="center", fontsize=19 if len(drawn) < 2 else 6)
            if offset in respellings:
                axes.text(
                    x + 0.5,
                    y + 1.4,
                    plain(respellings[offset]),
                    ha="center",
                    va="center",
                    fontsize=13,
                    color="#a11",
                )
        axes.set(xlim=(0, columns), ylim=(1.8 * lines, 0))
        axes.set_title(f"{plain(result.label)} ({result.score:.2f})", loc="left")
        axes.axis("off")
