"""Pictures from the decoder: morphs (the paper's figure 6) and reconstructions (figure 7)."""

from pathlib import Path
from typing import Any

import numpy as np

from glyphcli.artifacts import load_artifact
from glyphcli.errors import require
from glyphcli.glyphs.images import SIDE, contact_sheet, load_glyphs
from glyphcli.glyphs.pca import Pca
from glyphcli.inspection.figures import figure, plain
from glyphcli.inspection.neighbours import nearest, row_of
from glyphcli.nn.autoencoder import autoencoder_of


def morph(cae: Path, characters: str, along: tuple[int, int] | None, steps: int, path: Path) -> None:
    """From one character to another or, given one, a grid along two axes of its code."""
    require(len(characters) in (1, 2), "Give one character for a grid, or two to go from one to the other.")
    model, points, codes = autoencoder_of(load_artifact(cae, "autoencoder"))
    rows = [row_of(points, character) for character in characters]
    if len(rows) == 2:
        grid = np.linspace(codes[rows[0]], codes[rows[1]], steps)
        labels = {"title": plain(" → ".join(characters))}
    else:
        # As in the paper: the axes on which the character differs most from its neighbours.
        others = codes[[row for row, _ in nearest(points, codes, rows[0], 10)]]
        across, up = along or np.argsort(-np.abs(others - codes[rows[0]]).sum(axis=0))[:2].tolist()
        require(
            min(across, up) >= 0 and max(across, up) < codes.shape[1],
            f"--axes must be from 0 to {codes.shape[1] - 1}.",
        )
        grid, values = np.tile(codes[rows[0]], (steps * steps, 1)), np.linspace(-1, 1, steps)
        grid[:, across], grid[:, up] = np.tile(values, steps), np.repeat(values[::-1], steps)
        labels = {
            "title": plain(characters),
            "xlabel": f"axis {across}, from -1 to 1",
            "ylabel": f"axis {up}, from -1 to 1",
        }
    with figure(path, 1, 1, (0.65 * steps + 0.5, 0.65 * len(grid) / steps + 0.6)) as axes:
        _show(axes[0, 0], contact_sheet(model.images_of(grid), steps)).set(**labels)


def reconstruct(cae: Path, glyphs: Path | None, characters: str, path: Path) -> None:
    """Originals above the autoencoder's and PCA's reconstructions."""
    artifact = load_artifact(cae, "autoencoder")
    model, _, codes = autoencoder_of(artifact)
    recorded = artifact.meta.get("origin", {}).get("path")
    glyphs = glyphs or (Path(recorded) if recorded else None)
    require(
        glyphs is None or glyphs.exists(),
        f"The glyph images {glyphs} are gone. Give --glyphs, after making them with: glyph render --font ipaexg.ttf",
    )
    source = load_glyphs(glyphs)
    rows = [row_of(source.codepoints, character) for character in characters]
    originals = source.images[rows or np.linspace(0, len(source.images) - 1, 14)[1:-1].astype(int)]
    pca = Pca(source.images, codes.shape[1])
    decoded = {
        "autoencoder": model.images_of(model.codes_of(originals)),
        "PCA": pca.reconstruct(originals),
    }
    names = [
        "original",
        *(f"{name}\nerror {np.mean((each - originals / 255) ** 2):.3f}" for name, each in decoded.items()),
    ]
    with figure(path, 1, 1, (0.65 * len(originals) + 1.2, 2.3)) as axes:
        sheet = contact_sheet(np.concatenate([originals / 255, *decoded.values()]), len(originals))
        _show(axes[0, 0], sheet).set_yticks(SIDE * (np.arange(3) + 0.5), names)


def _show(axes: Any, sheet: np.ndarray) -> Any:
    axes.imshow(sheet, cmap="gray_r", vmin=0, vmax=1, interpolation="bicubic")
    axes.set(xticks=[], yticks=[], frame_on=False)
    return axes
