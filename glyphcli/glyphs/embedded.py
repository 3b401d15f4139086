"""A corpus as arrays that NumPy users can read directly: `codes[indices[offsets[i]:offsets[i + 1]]]`."""

from pathlib import Path

import numpy as np

from glyphcli.artifacts import Artifact, load_artifact, pack_strings
from glyphcli.corpus.corpus import Corpus
from glyphcli.glyphs.codes import CodeTable
from glyphcli.text.normalising import CODE_POINTS, code_points
from glyphcli.text.ragged import distinct


def embed(corpus: Corpus, table: CodeTable, normalize: str) -> Artifact:
    points = code_points(corpus.texts, normalize)
    # A character without a glyph gets a zero row of its own, so that no text is lost.
    codepoints = np.union1d(table.codepoints, distinct(points.values)).astype(np.int32)
    codes, has_glyph = table.lookup(codepoints)
    index_of = np.zeros(CODE_POINTS, np.int32)
    index_of[codepoints] = np.arange(len(codepoints))
    # No label has a line break, and one from a column's name may have the separator.
    separator = corpus.options.label_separator
    separator = "\n" if any(separator in label for row in set(corpus.labels) for label in row) else separator
    arrays = {
        "indices": index_of[points.values],
        "offsets": points.offsets,
        "codes": codes,
        "codepoints": codepoints,
        "has_glyph": has_glyph,
        "labels": np.array([separator.join(row) for row in corpus.labels]),
    }
    if corpus.groups is not None:
        arrays["groups"] = pack_strings(corpus.groups)
    if corpus.times is not None:
        arrays["times"] = np.array(corpus.times)
    meta = {"settings": {"normalize": normalize}, "origin": corpus.origin(), "label_separator": separator}
    return Artifact("embedded", meta, arrays)


def embedded_codes(path: Path) -> tuple[CodeTable, str]:
    """An embedded corpus's code table and normalisation. `read_corpus` gives its rows."""
    artifact = load_artifact(path, "embedded")
    drawn = artifact.arrays["has_glyph"]
    table = CodeTable.from_vectors(artifact.arrays["codepoints"][drawn], artifact.arrays["codes"][drawn])
    return table, artifact.meta["settings"]["normalize"]
