"""Finding fonts, and learning which characters each really has."""

import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fontTools.ttLib import TTFont

from glyphcli.errors import GlyphError

FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
# Tried after the drop-in folder; those that are not installed are passed over.
DEFAULT_CHAIN = (
    *("ipaexg.ttf", "NotoSansCJK-Regular.ttc"),
    *("Hiragino Sans GB.ttc", "AppleSDGothicNeo.ttc", "msyh.ttc", "malgun.ttf"),  # macOS, Windows
    *("DejaVuSans.ttf", "Symbola_hint.ttf", "Symbola.ttf"),
)
DROP_IN_FOLDER = Path("fonts")

# fontTools logs harmless oddities of old fonts as warnings.
logging.getLogger("fontTools").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Face:
    path: Path
    index: int
    # From the cmap: Pillow draws a missing character as a box and says nothing.
    coverage: frozenset[int]

    @property
    def name(self) -> str:
        return f"{self.path.name}#{self.index}" if self.index else self.path.name


def font_chain(names: Sequence[str] = ()) -> list[Face]:
    """The named faces or, given none, those in `fonts/` and then the default chain."""
    if names:
        return [open_face(name) for name in names]
    paths = [*_fonts_in(DROP_IN_FOLDER), *map(_find, DEFAULT_CHAIN)]
    return [open_face(str(path)) for path in dict.fromkeys(paths) if path]


def built_in_chain() -> list[Face]:
    """IPAex Gothic, then DejaVu Sans: the same on every machine, because dependencies ship them."""
    paths = (path for folder in _package_folders() for path in _fonts_in(folder))
    return [open_face(str(path)) for path in paths if path.name in DEFAULT_CHAIN]


def open_face(spec: str) -> Face:
    """`spec` is a path, a file name or a family name; `#2` after it picks a collection's face."""
    name, mark, number = spec.rpartition("#")
    name, index = (name, int(number)) if mark and number.isdecimal() else (spec, None)
    path = Path(name) if Path(name).is_file() else _find(name)
    if path is None:
        path, index = _find_family(name)
    try:
        with TTFont(path, fontNumber=index or 0, lazy=True) as font:
            coverage = frozenset(point for point, glyph in font.getBestCmap().items() if glyph != ".notdef")
    except Exception as error:  # fontTools has no one error for a broken file
        raise GlyphError(f"Cannot read the font {spec}: {error}. Give a TTF, OTF or TTC face.") from error
    return Face(path, index or 0, coverage)


def _find(name: str) -> Path | None:
    wanted = name.casefold()
    return next((path for path in _installed() if wanted in (path.name.casefold(), path.stem.casefold())), None)


def _find_family(family: str) -> tuple[Path, int]:
    from PIL import ImageFont

    matches: list[tuple[bool, int, Path, int]] = []
    families = set()
    for path in _installed():
        for index in range(64):
            try:
                name, style = ImageFont.truetype(path, index=index).getname()
            except OSError:
                break
            families.add(f"{name}")
            if family.casefold() in (f"{name}".casefold(), f"{name} {style}".casefold()):
                matches.append((style not in ("Regular", "Book"), len(matches), path, index))
    if not matches:
        close = get_close_matches(family, families, 5, 0.8)
        similar = f"Similar names: {', '.join(close)}. " if close else ""
        raise GlyphError(
            f"No font named {family} in {DROP_IN_FOLDER}/ or the system's font folders. {similar}"
            f"Give its path, put it in {DROP_IN_FOLDER}/, or use ipaexg.ttf, which comes with glyph."
        )
    return min(matches)[2:]


def _installed() -> Iterator[Path]:
    for folder in (DROP_IN_FOLDER, *_package_folders()):
        yield from _fonts_in(folder)
    yield from _system_fonts()


@cache
def _system_fonts() -> list[Path]:
    """The user's own come first."""
    from matplotlib.font_manager import OSXFontDirectories, findSystemFonts

    # Left to itself on macOS, matplotlib asks the system profiler, which is slow.
    paths = map(Path, findSystemFonts(OSXFontDirectories if sys.platform == "darwin" else None))
    return sorted(paths, key=lambda path: (not path.is_relative_to(Path.home()), path))


def _package_folders() -> list[Path]:
    specs = map(find_spec, ("matplotlib_fontja", "matplotlib"))
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


def _fonts_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in FONT_SUFFIXES)
