"""Characters drawn as small grey images, ink 255 on 0."""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glyphcli.artifacts import Artifact, load_artifact
from glyphcli.corpus.options import ReadOptions
from glyphcli.glyphs import charsets
from glyphcli.glyphs.fonts import Face, built_in_chain
from glyphcli.outputs.writing import atomic_write

SIDE = 36
# One baseline for all, so that `・` and `.` stay apart. An ideograph rises 0.88 em above it.
_BASELINE = 30
_SHEET_COLUMNS = 96


@dataclass
class GlyphImages:
    codepoints: np.ndarray  # (n,), ascending
    images: np.ndarray  # (n, SIDE, SIDE), uint8
    fonts: list[str]

    def to_artifact(self) -> Artifact:
        arrays = {"codepoints": self.codepoints, "images": self.images}
        return Artifact("glyphs", {"settings": {"fonts": self.fonts, "size": SIDE}}, arrays)

    def digest(self) -> str:
        return hashlib.sha256(self.images.tobytes()).hexdigest()

    @classmethod
    def load(cls, path: Path) -> "GlyphImages":
        artifact = load_artifact(path, "glyphs")
        return cls(artifact.arrays["codepoints"], artifact.arrays["images"], artifact.meta["settings"]["fonts"])

    def save_sheet(self, path: Path) -> None:
        """A contact sheet in code point order, black on white."""
        sheet = contact_sheet(self.images, min(_SHEET_COLUMNS, len(self.images)))
        with atomic_write(path) as file:
            Image.fromarray(255 - sheet).save(file, "PNG")


def render(codepoints: Iterable[int], faces: Sequence[Face]) -> tuple[GlyphImages, list[int]]:
    """Draw each character in the first face that has it. Also returns those that no face has."""
    fonts = [(face.coverage, face.pillow_font()) for face in faces]
    drawn: dict[int, np.ndarray] = {}
    missing = []
    for point in sorted(codepoints):
        images = (_draw(chr(point), font) for coverage, font in fonts if point in coverage)
        # Some fonts map a character to an empty outline.
        image = next((image for image in images if image.any() or _is_blank(point)), None)
        if image is None:
            missing.append(point)
        else:
            drawn[point] = image
    stack = np.array(list(drawn.values()), np.uint8).reshape(-1, SIDE, SIDE)
    return GlyphImages(np.array(list(drawn), np.int32), stack, [face.name for face in faces]), missing


def contact_sheet(images: np.ndarray, columns: int) -> np.ndarray:
    cells = np.pad(images, ((0, -len(images) % columns), (0, 0), (0, 0)))
    return cells.reshape(-1, columns, SIDE, SIDE).swapaxes(1, 2).reshape(-1, columns * SIDE)


def render_sets(sets: Sequence[str], faces: Sequence[Face], options: ReadOptions) -> tuple[GlyphImages, list[int]]:
    """`render` for named sets of characters, or those of files that are read with `options`."""
    return render(charsets.choose(sets, set().union(*(face.coverage for face in faces)), options), faces)


def load_glyphs(path: Path | None, built_in_set: str = "jis") -> GlyphImages:
    """Without a `path`, that set in the fonts that come with glyph."""
    return GlyphImages.load(path) if path else render_sets([built_in_set], built_in_chain(), ReadOptions())[0]


def _draw(character: str, font: ImageFont.FreeTypeFont) -> np.ndarray:
    image = Image.new("L", (SIDE, SIDE))
    with suppress(OSError):  # a damaged glyph stays blank, so the next font draws it
        ImageDraw.Draw(image).text((SIDE / 2, _BASELINE), character, fill=255, font=font, anchor="ms")
    return np.asarray(image)


def _is_blank(point: int) -> bool:
    return unicodedata.category(chr(point)) in ("Zs", "Zl", "Zp", "Cf")
