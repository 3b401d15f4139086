"""Matplotlib figures whose Japanese, Chinese and Korean are drawn in whatever font has them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager

from glyphcli.console import note, printable
from glyphcli.glyphs.fonts import font_chain
from glyphcli.outputs.writing import atomic_write

# Characters of the figure at hand that no font has.
_lacking: list[str] = []


@contextmanager
def figure(path: Path, rows: int, columns: int, inches: tuple[float, float]) -> Iterator[np.ndarray]:
    """A grid of axes that is saved to `path` as a PNG."""
    style = {
        "font.family": _fonts()[0],
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with mpl.rc_context(style):  # type: ignore[arg-type]
        drawing = Figure(inches, dpi=120, layout="constrained")
        yield drawing.subplots(rows, columns, squeeze=False)
        with atomic_write(path) as file:
            drawing.savefig(file, format="png", metadata={"Software": None})
    if lacking := "".join(dict.fromkeys(_lacking)):
        _lacking.clear()
        note(
            f"No installed font has {lacking[:10]}{'…' * (len(lacking) > 10)}, so {path} shows □ instead. Install "
            "Noto Sans CJK (Debian and Ubuntu: apt install fonts-noto-cjk), or put a font in fonts/."
        )


def plain(text: str) -> str:
    """`text` for a label. A character that no font has becomes a box of its own width."""
    shown = printable(text)
    lacking = [each for each in shown if ord(each) not in _fonts()[1]]
    _lacking.extend(lacking)
    spelt = shown.translate(dict.fromkeys(map(ord, lacking), "□"))
    return f" {spelt}" if spelt.startswith("_") else spelt  # a legend drops what begins with _


@cache
def _fonts() -> tuple[list[str], frozenset[int]]:
    faces = font_chain()
    for face in faces:
        fontManager.addfont(face.path)
    families = [FontProperties(fname=face.path).get_name() for face in faces]
    return families, frozenset().union(*(face.coverage for face in faces))
