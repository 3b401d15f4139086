"""Shape features for finding look-alikes: stroke directions of a whole glyph and of its halves.

The autoencoder's code keeps size and position, and judges a glyph as a whole. Look-alikes often
differ in size (`ィ` `イ`) or share only one component (`戰` `战`). So each glyph is scaled to
fill its box, and described as classic OCR does it, by blurred maps of stroke direction.
"""

from itertools import accumulate

import numpy as np

from glyphcli.glyphs.pca import Pca

_BOX, _GRID, _DIRECTIONS = 32, 8, 4
# The cells of the grid that each part covers (rows, columns), and the size of its features.
_PARTS = (
    (np.s_[:, :], 32),
    (np.s_[:, :3], 16),
    (np.s_[:, 4:], 20),
    (np.s_[:3, :], 16),
    (np.s_[4:, :], 20),
)
PART_ENDS = tuple(accumulate(size for _, size in _PARTS))
_STEPS_PER_DEVIATION = 1.8
_THINNEST_PART = 8  # pixels


def shape_features(images: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(n, features) of int8: the whole glyph's columns, then its left, right, top and bottom."""
    maps = direction_maps(images)
    usual = np.random.default_rng(0).choice(len(maps), 20_000, p=weights / weights.sum())
    features = []
    for (rows, columns), size in _PARTS:
        part = maps[:, :, rows, columns]
        pca = Pca(part[usual], size)
        # Half whitened, so that overall density does not drown the detail.
        values = pca.encode(part) / np.sqrt(pca.encode(part[usual]).std(axis=0) + 1e-6)
        features.append(values / (np.sqrt((values**2).mean(axis=1, keepdims=True)) + 1e-9))
    return (np.hstack(features) * _STEPS_PER_DEVIATION).round().astype(np.int8)


def direction_maps(images: np.ndarray, *, stretched: bool = False) -> np.ndarray:
    """(n, directions, grid, grid). A `stretched` glyph fills its box both ways, as a part of another does."""
    batches = np.array_split(images, len(images) // 2048 + 1)
    boxed = (np.stack([_filling_box(image, stretched) for image in batch]) for batch in batches)
    return np.concatenate([_blurred_directions(batch) for batch in boxed])


def _filling_box(image: np.ndarray, stretched: bool) -> np.ndarray:
    from PIL import Image  # here, because prediction imports this module

    picture = Image.fromarray(image)
    left, top, right, bottom = Image.fromarray(image > 64).getbbox() or (0, 0, *picture.size)
    # Thin strokes and dots stay thin and small.
    least = _THINNEST_PART if stretched else 0.7 * max(right - left, bottom - top, 0.55 * len(image))
    half_width, half_height = (max(extent, least) / 2 + 1 for extent in (right - left, bottom - top))
    x, y = (left + right) / 2, (top + bottom) / 2
    box = (x - half_width, y - half_height, x + half_width, y + half_height)
    return np.asarray(picture.transform((_BOX, _BOX), Image.Transform.EXTENT, box, Image.Resampling.BILINEAR))


def _blurred_directions(images: np.ndarray) -> np.ndarray:
    down, across = np.gradient(images.astype(np.float32) / 255, axis=(1, 2))
    strength, angle = np.hypot(down, across), np.arctan2(down, across) * (_DIRECTIONS / np.pi)
    centres = (np.arange(_GRID) + 0.5) * _BOX / _GRID - 0.5
    blur = np.exp(-(((np.arange(_BOX) - centres[:, None]) / (0.55 * _BOX / _GRID)) ** 2) / 2).astype(np.float32)
    maps = []
    for direction in range(_DIRECTIONS):
        turn = np.abs((angle - direction + _DIRECTIONS / 2) % _DIRECTIONS - _DIRECTIONS / 2)
        maps.append(blur @ (strength * (1 - turn).clip(0)) @ blur.T)
    return np.sqrt(np.stack(maps, axis=1))
