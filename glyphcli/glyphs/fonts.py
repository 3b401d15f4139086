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
from PIL import ImageFont

from glyphcli.console import note
from glyphcli.errors import GlyphError, require

FONT_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
# Tried after the drop-in folder; those that are not installed are passed over.
DEFAULT_CHAIN = (
    *("ipaexg.ttf", "NotoSansCJK-Regular.ttc"),
    *("Hiragino Sans GB.ttc", "AppleSDGothicNeo.ttc", "msyh.ttc", "malgun.ttf"),  # macOS, Windows
    *("DejaVuSans.ttf", "Symbola_hint.ttf", "Symbola.ttf"),
)
DROP_IN_FOLDER = Path("fonts")
# In pixels. It leaves a margin in an image of 36.
_EM = 32
_OUTLINE_TABLES = {"glyf", "CFF ", "CFF2"}
# Apple's colour fonts have outlines too, but FreeType takes them for bitmap fonts.
_COLOUR_BITMAP_TABLES = {"CBDT", "sbix"}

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

    def pillow_font(self) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(self.path, _EM, self.index, layout_engine=ImageFont.Layout.BASIC)


def font_chain(names: Sequence[str] = ()) -> list[Face]:
    """The named faces or, given none, those in `fonts/` and then the default chain."""
    if names:
        return [open_face(name) for name in names]
    usable = cache(_face_or_note)
    faces = [usable(path) for path in _fonts_in(DROP_IN_FOLDER)]
    # A broken copy must not hide a sound font of the same name.
    faces += [next(filter(None, map(usable, _files_named(name))), None) for name in DEFAULT_CHAIN]
    return list(dict.fromkeys(filter(None, faces)))


def built_in_chain() -> list[Face]:
    """IPAex Gothic, then DejaVu Sans: the same on every machine, because dependencies ship them."""
    paths = (path for folder in _package_folders() for path in _fonts_in(folder))
    return [open_face(str(path)) for path in paths if path.name in DEFAULT_CHAIN]


def open_face(spec: str) -> Face:
    """`spec` is a path, a file name or a family name; `#2` after it picks a collection's face."""
    name, mark, number = spec.rpartition("#")
    name, index = (name, int(number)) if mark and number.isdecimal() else (spec, None)
    path = Path(name) if Path(name).is_file() else next(_files_named(name), None)
    if path is None:
        path, index = _find_family(name)
    try:
        return _checked_face(path, index or 0)
    except GlyphError as error:
        fix = "Give a whole TTF, OTF or TTC face with outlines; for emoji, try Symbola."
        raise GlyphError(f"Cannot read the font {spec}: {error}. {fix}") from error


def _face_or_note(path: Path) -> Face | None:
    try:
        return _checked_face(path, 0)
    except GlyphError as error:
        note(f"Passed over the font {path}: {error}.")
        return None


def _checked_face(path: Path, index: int) -> Face:
    """Whatever would stop a drawing later is raised here, with only the cause as its message."""
    try:
        with path.open("rb") as file, TTFont(file, fontNumber=index, lazy=True) as font:
            tables = font.reader.tables
            whole = all(table.offset + table.length <= path.stat().st_size for table in tables.values())
            require(whole, "it is cut short")
            outlined = _OUTLINE_TABLES & set(tables) and not _COLOUR_BITMAP_TABLES & set(tables)
            require(outlined, "it holds bitmaps, not outlines")
            characters = font.getBestCmap()
            require(characters, "it maps no Unicode characters")
        face = Face(path, index, frozenset(point for point, glyph in characters.items() if glyph != ".notdef"))
        # Measuring loads every outline. Noto's take a second, so the default chain's installed fonts are spared.
        trusted = path.name in DEFAULT_CHAIN and not path.is_relative_to(DROP_IN_FOLDER)
        face.pillow_font().getbbox("" if trusted else "".join(map(chr, face.coverage)))
    except Exception as error:  # fontTools has no one error for a broken file
        raise GlyphError(getattr(error, "strerror", None) or str(error) or "it is damaged") from error
    return face


def _files_named(name: str) -> Iterator[Path]:
    return (path for path in _installed() if name.casefold() in (path.name.casefold(), path.stem.casefold()))


def _find_family(family: str) -> tuple[Path, int]:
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
            f"No font named {family} in {DROP_IN_FOLDER}/ or the system's font folders (bitmap fonts aside). "
            f"{similar}Give its path, put it in {DROP_IN_FOLDER}/, or use ipaexg.ttf, which comes with glyph."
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
    return sorted(filter(_is_font, paths), key=lambda path: (not path.is_relative_to(Path.home()), path))


def _package_folders() -> list[Path]:
    specs = map(find_spec, ("matplotlib_fontja", "matplotlib"))
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


def _fonts_in(folder: Path) -> list[Path]:
    return sorted(filter(_is_font, folder.rglob("*")))


def _is_font(path: Path) -> bool:
    """On a disk or in an archive that cannot hold a file's attributes, macOS keeps them in `._name`."""
    return path.suffix.lower() in FONT_SUFFIXES and not path.name.startswith("._")
