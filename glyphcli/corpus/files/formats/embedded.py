"""The rows of the `.npz` that `glyph embed` writes."""

from dataclasses import fields
from pathlib import Path

from glyphcli.artifacts import load_artifact, unpack_strings
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.options import ReadOptions
from glyphcli.digests import file_digest
from glyphcli.errors import require
from glyphcli.options import flag_of
from glyphcli.text.ragged import Ragged


def read_embedded(path: Path, given: ReadOptions) -> Corpus:
    artifact = load_artifact(path, "embedded")
    arrays, options = artifact.arrays, ReadOptions(**artifact.meta["origin"]["options"])
    for spec in fields(given):
        fits = getattr(given, spec.name) in (spec.default, getattr(options, spec.name))
        require(fits, f"{path} is already read. Give {flag_of(spec)} to `glyph embed` instead.")
    separator = artifact.meta["label_separator"]
    return Corpus(
        texts=Ragged(arrays["codepoints"][arrays["indices"]], arrays["offsets"]).strings(),
        labels=[tuple(filter(None, row.split(separator or "\n"))) for row in arrays["labels"].tolist()],
        groups=unpack_strings(arrays["groups"]) if "groups" in arrays else None,
        times=arrays["times"].tolist() if "times" in arrays else None,
        path=str(path),
        sha256=file_digest(path),
        options=options,
        columns=artifact.meta["origin"]["columns"],
        layout={"format": "embedded corpus"},
    )
