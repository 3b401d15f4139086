"""A character's nearest characters by Manhattan distance (the paper's table 4)."""

import unicodedata
from pathlib import Path

import numpy as np

from glyphcli.artifacts import load_artifact
from glyphcli.errors import require
from glyphcli.glyphs.charsets import daily_characters
from glyphcli.glyphs.codes import load_codes
from glyphcli.nn.characters import character_vectors
from glyphcli.tables import Table
from glyphcli.text.ragged import rows_of


def neighbour_table(characters: str, source: Path | None, count: int, *, rare: bool) -> Table:
    """Only characters in daily use are listed, unless `rare` ones are wanted too."""
    points, vectors = _vectors(source)
    if not rare:
        kept = np.isin(points, np.append(daily_characters(), list(map(ord, characters))))
        points, vectors = points[kept], vectors[kept]
    rows = []
    for character in characters:
        found = nearest(points, vectors, row_of(points, character), count)
        rows.append([character, *(f"{chr(points[row])} {distance:.1f}" for row, distance in found)])
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    return Table("Nearest characters, by Manhattan distance", ["", *map(str, range(1, width))], rows, width)


def row_of(points: np.ndarray, character: str) -> int:
    (row,), (known,) = rows_of(points, np.array([ord(character)]))
    require(
        known,
        f"There is no code for {character} (U+{ord(character):04X}). Render it with a font that has it.",
    )
    return int(row)


def nearest(points: np.ndarray, vectors: np.ndarray, row: int, count: int) -> list[tuple[int, float]]:
    """Rows and distances. Characters that NFKC makes equal count once, under their normal form if it is there."""
    distances = np.abs(vectors - vectors[row]).sum(axis=1)
    seen, found = {unicodedata.normalize("NFKC", chr(points[row]))}, []
    for other in np.argsort(distances, kind="stable"):
        normal = unicodedata.normalize("NFKC", chr(points[other]))
        has_normal_form = len(normal) == 1 and normal != chr(points[other]) and ord(normal) in points
        if normal not in seen and not has_normal_form:
            seen.add(normal)
            found.append((int(other), float(distances[other])))
        if len(found) == count:
            break
    return found


def _vectors(source: Path | None) -> tuple[np.ndarray, np.ndarray]:
    """Code points and their codes; from a model with a network, the vectors that it reads."""
    artifact = source and load_artifact(source, "autoencoder", "codes", "clcnn", "hybrid")
    if not artifact or artifact.kind in ("autoencoder", "codes"):
        table = load_codes(source)
        return table.codepoints, table.vectors
    require(
        "network" in artifact.meta,
        f"{source} has no network, and so no vectors of its own. Leave it out, or train with --network.",
    )
    vectors = character_vectors(artifact)
    points = np.union1d(vectors.alphabet, vectors.table.codepoints) if vectors.table else vectors.alphabet
    return points, vectors(points)
