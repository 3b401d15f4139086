"""A corpus as arrays that NumPy users can read directly: `codes[indices[offsets[i]:offsets[i + 1]]]`."""

import hashlib
from pathlib import Path

import numpy as np

from glyphcli.artifacts import Artifact, load_artifact, pack_strings, unpack_strings
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.options import ReadOptions
from glyphcli.corpus.reader import read_corpus
from glyphcli.corpus.text import CODE_POINTS, Ragged, code_points, distinct
from glyphcli.glyphs.codes import CodeTable


def embed(corpus: Corpus, table: CodeTable, normalize: str) -> Artifact:
    points = code_points(corpus.texts, normalize)
    # A character without a glyph gets a zero row of its own, so that no text is lost.
    codepoints = np.union1d(table.codepoints, distinct(points.values, CODE_POINTS)).astype(np.int32)
    codes, has_glyph = table.lookup(codepoints)
    arrays = {
        "indices": np.searchsorted(codepoints, points.values).astype(np.int32),
        "offsets": points.offsets,
        "codes": codes,
        "codepoints": codepoints,
        "has_glyph": has_glyph,
        "labels": np.array([corpus.options.label_separator.join(row) for row in corpus.labels]),
    }
    if corpus.groups is not None:
        arrays["groups"] = pack_strings(corpus.groups)
    if corpus.times is not None:
        arrays["times"] = np.array(corpus.times)
    meta = {"settings": {"normalize": normalize}, "origin": corpus.origin()}
    return Artifact("embedded", meta, arrays)


def is_embedded(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".npz"


def load_embedded(path: Path) -> tuple[Corpus, CodeTable, str]:
    """The corpus, its code table and its normalisation."""
    artifact = load_artifact(path, "embedded")
    arrays, options = artifact.arrays, ReadOptions(**artifact.meta["origin"]["options"])
    separator = options.label_separator
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    corpus = Corpus(
        texts=Ragged(arrays["codepoints"][arrays["indices"]], arrays["offsets"]).strings(),
        labels=[tuple(row.split(separator)) if separator else (row,) for row in arrays["labels"].tolist()],
        groups=unpack_strings(arrays["groups"]) if "groups" in arrays else None,
        times=arrays["times"].tolist() if "times" in arrays else None,
        path=str(path),
        sha256=sha256,
        options=options,
    )
    drawn = arrays["has_glyph"]
    table = CodeTable.from_vectors(arrays["codepoints"][drawn], arrays["codes"][drawn])
    return corpus, table, artifact.meta["settings"]["normalize"]


def read_any_corpus(path: str | Path, options: ReadOptions) -> Corpus:
    """A corpus file, or one that `glyph embed` wrote."""
    return load_embedded(Path(path))[0] if is_embedded(path) else read_corpus(path, options)
