"""Fonts that cannot be drawn with, made here from one that matplotlib ships."""

import io
from pathlib import Path

import matplotlib
import pytest
from conftest import glyph, refused
from fontTools.ttLib import TTFont, newTable
from PIL import Image

from glyphcli.inspection import figures

SOUND = Path(matplotlib.get_data_path(), "fonts/ttf/cmss10.ttf")


def bitmaps_only():
    font = TTFont(SOUND, recalcBBoxes=False)
    del font["glyf"], font["loca"]
    font["sbix"] = newTable("sbix")
    font.save(file := io.BytesIO())
    return file.getvalue()


def spoilt(tag):
    table, content = TTFont(SOUND).reader.tables[tag], bytearray(SOUND.read_bytes())
    content[table.offset : table.offset + table.length] = b"\x7f" * table.length
    return content


# Each font, and the cause that it is reported with. The first would hide the built-in Japanese font.
UNUSABLE = {
    "ipaexg.ttf": (b"<html>Not found</html>", "Not a TrueType or OpenType font"),
    "cut.ttf": (SOUND.read_bytes()[:9_000], "it is cut short"),
    "colour.ttf": (bitmaps_only(), "it holds bitmaps"),
    "outlines.ttf": (spoilt("glyf"), "invalid outline"),
}


@pytest.fixture(autouse=True)
def _fonts_folder(_in_an_empty_folder):
    Path("fonts").mkdir()
    for name, (content, _) in UNUSABLE.items():
        Path("fonts", name).write_bytes(content)
    Path("fonts/._sound.ttf").write_bytes(b"\0\5\x16\7")
    Path("fonts/sound.ttf").write_bytes(SOUND.read_bytes())
    figures._fonts.cache_clear()
    yield
    figures._fonts.cache_clear()


def assert_passed_over(notes):
    assert notes.count("Passed over") == len(UNUSABLE) and "._" not in notes
    assert all(f"{Path('fonts', name)}: {cause}" in notes for name, (_, cause) in UNUSABLE.items())


def test_render_passes_over_fonts_that_it_only_found():
    Path("chars.txt").write_text("Aあ", "utf-8")
    notes = glyph("render", "--chars", "chars.txt").err
    assert_passed_over(notes)
    assert "Drew 2 characters with sound.ttf, ipaexg.ttf" in notes


def test_a_picture_is_drawn_without_them(trained):
    assert_passed_over(glyph("explain", trained("char-svm"), "明日は雨", "-o", "picture.png").err)
    assert Image.open("picture.png").width > 100


@pytest.mark.parametrize("name", UNUSABLE)
def test_a_named_one_is_refused(name):
    assert f"Cannot read the font {name}: {UNUSABLE[name][1]}" in refused("render", "--font", name)
