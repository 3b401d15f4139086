"""Making the table of parts, from glyph images alone. There is no dictionary of radicals.

A glyph is cut at several places. Each side is stretched to fill the box, and compared with every
character that might be typed for it, stretched the same way. That takes minutes, so the result is built in.
"""

import sys
import unicodedata
from itertools import chain
from pathlib import Path

import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.glyphs.charsets import everyday_weights, first_levels
from glyphcli.glyphs.images import SIDE, GlyphImages
from glyphcli.glyphs.parts import BUILT_IN, NAT
from glyphcli.glyphs.pca import Pca
from glyphcli.glyphs.shapes import direction_maps
from glyphcli.text.scripts import IDEOGRAPHS, KANA_LETTERS, RARE_IDEOGRAPHS

_ASCII, _RADICALS, _BOPOMOFO, _STROKES = (
    range(0x21, 0x7F),
    range(0x2E80, 0x2F00),
    range(0x30FB, 0x3130),
    range(0x31C0, 0x31E4),
)
_TYPED_FOR_PARTS = list(chain(_ASCII, _RADICALS, KANA_LETTERS, _BOPOMOFO, _STROKES, RARE_IDEOGRAPHS, IDEOGRAPHS))
# The two ways to cut: the images' axis, and the pixels.
_CUTS = (2, range(11, 26, 2)), (1, range(10, 26, 2))
# The rest were chosen to make some six thousand known splits likely, and cuts through strokes unlikely.
_FEATURES, _WHITENING = 96, 0.3
# What a cosine loses for each pixel of ink that the cut crosses, and for a character that no national standard holds.
_INK_CUT, _EXOTIC = 0.06, 0.08
# Cosines become chances by a softmax, in which "no character looks like this" has a cosine of its own.
_TEMPERATURE, _NO_LIKENESS = 0.045, 0.4
# Left and right may also be taken below this row, at a loss, since a roof stroke is left out: `タヒ` for `死`.
_ROOF, _ROOFLESS = 9, 0.12
# So often, a typist keeps to kana and characters in daily use: `ネ` for `礻`.
_AT_HAND = 0.35
_MOST, _LEAST_CHANCE = 12, 0.003


def find_parts(glyphs: GlyphImages) -> Arrays:
    points, everyday = glyphs.codepoints, everyday_weights(glyphs.codepoints) > 1
    plain = np.array([unicodedata.normalize("NFKC", each).lower() == each for each in map(chr, points.tolist())])
    typed = np.flatnonzero(plain & np.isin(points, _TYPED_FOR_PARTS))
    wholes = np.flatnonzero(plain & everyday & np.isin(points, [*KANA_LETTERS, *IDEOGRAPHS]))
    at_hand = np.isin(points, np.concatenate([KANA_LETTERS, first_levels()["jis"], first_levels()["gb2312"]]))
    sample = _sides(glyphs.images[wholes[:: len(wholes) // 600 + 1]])[0]
    sample = sample.reshape(-1, sample.shape[-1])
    pca = Pca(sample, _FEATURES)
    scales = (pca.encode(sample).var(axis=0) + 1e-6) ** -_WHITENING

    def unit(maps: np.ndarray) -> np.ndarray:
        vectors = pca.encode(maps.reshape(-1, maps.shape[-1])) * scales
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)

    candidates, found = unit(_stretched_maps(glyphs.images[typed])), []

    def cosines_of(images: np.ndarray, ways: int = 2) -> np.ndarray:
        """(images, sides, typed), by the best cut."""
        maps, ink = _sides(images, ways)
        return ((unit(maps) @ candidates.T).reshape(*ink.shape, -1) - _INK_CUT * ink[..., None]).max(axis=2)

    for batch in np.array_split(wholes, len(wholes) // 64 + 1):
        cosines = cosines_of(glyphs.images[batch])
        roofless = cosines_of(glyphs.images[batch] * (np.arange(SIDE) >= _ROOF)[:, None], ways=1)
        np.maximum(cosines[:, :2], roofless - _ROOFLESS, out=cosines[:, :2])
        odds = np.exp((cosines - _EXOTIC * ~everyday[typed] - _NO_LIKENESS) / _TEMPERATURE)
        odds *= batch[:, None, None] != typed
        chances = (1 - _AT_HAND) * _shares(odds) + _AT_HAND * _shares(odds * at_hand[typed])
        least = np.partition(chances, -_MOST, axis=2)[:, :, -_MOST, None].clip(_LEAST_CHANCE)
        whole, side, part = np.nonzero(chances >= least)
        found.append((points[batch[whole]], side, points[typed[part]], -NAT * np.log(chances[whole, side, part])))
    types = {"wholes": np.uint16, "sides": np.uint8, "parts": np.uint16, "surprisals": np.uint8}
    return {name: np.concatenate(each).round().astype(types[name]) for name, *each in zip(types, *found, strict=True)}


def _shares(odds: np.ndarray) -> np.ndarray:
    return odds / (1 + odds.sum(axis=2, keepdims=True))


def _sides(images: np.ndarray, ways: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Direction maps (images, sides, cuts, features), and the ink that each cut crosses (images, sides, cuts)."""
    maps, ink = [], []
    for axis, cuts in _CUTS[:ways]:
        crossed = [images.take([cut - 1, cut], axis).min(axis).sum(axis=1) / np.float32(255) for cut in cuts]
        for side in (0, 1):
            maps.append([_stretched_maps(np.split(images, [cut], axis)[side]) for cut in cuts])
            ink.append(crossed)
    return np.array(maps).transpose(2, 0, 1, 3), np.array(ink, np.float32).transpose(2, 0, 1)


def _stretched_maps(images: np.ndarray) -> np.ndarray:
    return direction_maps(images, stretched=True).reshape(len(images), -1)


if __name__ == "__main__":
    np.savez_compressed(BUILT_IN, allow_pickle=False, **find_parts(GlyphImages.load(Path(sys.argv[1]))))
