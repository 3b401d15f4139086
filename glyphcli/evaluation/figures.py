"""Matplotlib figures whose Japanese, Chinese and Korean are drawn, never boxed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager

from glyphcli.console import printable
from glyphcli.glyphs.fonts import font_chain
from glyphcli.outputs.writing import atomic_write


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


def plain(text: str) -> str:
    """`text` for a label. A character that no font has is spelt as its code point."""
    spelt = "".join(each if ord(each) in _fonts()[1] else f"<U+{ord(each):04X}>" for each in printable(text))
    return f" {spelt}" if spelt.startswith("_") else spelt  # a legend drops what begins with _


@cache
def _fonts() -> tuple[list[str], frozenset[int]]:
    faces = font_chain()
    for face in faces:
        fontManager.addfont(face.path)
    families = [FontProperties(fname=face.path).get_name() for face in faces]
    return families, frozenset().union(*(face.coverage for face in faces))
