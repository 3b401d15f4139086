"""What the first layer's filters look for (the paper's figure 8 and table 5), and real phrases that excite them."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glyphcli.artifacts import load_artifact
from glyphcli.corpus.files.loading import stream_texts
from glyphcli.corpus.options import Precedent, ReadOptions
from glyphcli.errors import require
from glyphcli.evaluation.evaluate import recorded_corpus
from glyphcli.nn.characters import character_vectors
from glyphcli.spelling.forms import Forms
from glyphcli.tables import Table, percent
from glyphcli.text.normalising import code_points
from glyphcli.text.ragged import sample_rows

_SCRIPTS = {
    "HIRAGANA": "hiragana",
    "KATAKANA": "katakana",
    "CJK": "kanji",
    "HANGUL": "hangul",
    "LATIN": "Latin",
    "DIGIT": "digits",
}
_SAMPLE_CHARACTERS, _TRIGRAMS, _PHRASES = 1_000_000, 30_000, 5


@dataclass(frozen=True)
class Filters:
    # The strongest filters: number, nearest characters, and exciting phrases.
    strongest: list[tuple[int, str, list[str]]]
    # Each script's share of all filters' nearest characters, and of the corpus.
    shares: dict[str, tuple[float, float]]
    corpus: Path

    def tables(self) -> list[Table]:
        rows = [[str(number), nearest, "  ".join(phrases)] for number, nearest, phrases in self.strongest]
        shares = [[script, *map(percent, pair)] for script, pair in self.shares.items()]
        return [
            Table("Strongest filters", ["filter", "nearest characters", "phrases that excite it most"], rows, 3),
            Table("Scripts, in percent", ["script", "filters", "corpus"], shares),
        ]

    def save_picture(self, path: Path) -> None:
        from glyphcli.inspection.figures import figure, plain

        with figure(path, 1, 2, (10, max(0.3 * len(self.strongest) + 0.6, 3))) as grid:
            listing, bars = grid[0]
            for line, (number, nearest, phrases) in enumerate(self.strongest):
                for x, text in ((0, str(number)), (0.1, nearest), (0.28, "  ".join(phrases))):
                    listing.text(x, line + 0.7, plain(text))
            listing.set(ylim=(len(self.strongest), 0), title="filter, nearest characters, exciting phrases")
            listing.axis("off")
            for side, name in enumerate(("filters", "corpus")):
                places = np.arange(len(self.shares)) + 0.4 * side - 0.2
                bars.barh(places, [100 * pair[side] for pair in self.shares.values()], 0.4, label=name)
            bars.set(yticks=range(len(self.shares)), yticklabels=list(self.shares), xlabel="%")
            bars.invert_yaxis()
            bars.legend()


def inspect_filters(path: Path, data: Path | None, read_options: ReadOptions, count: int) -> Filters:
    artifact = load_artifact(path, "clcnn", "hybrid")
    require("network" in artifact.meta, f"{path} has no network. Train with --network.")
    origin = artifact.meta["origin"]
    source = data or recorded_corpus(path, origin["path"])
    options = read_options if data else ReadOptions(**origin["options"])
    texts = [text for batch in stream_texts(source, options, Precedent.of(origin, ())) for text in batch["text"]]
    require(any(texts), f"{source} has no text.")
    rows = sample_rows(len(texts), sum(map(len, texts)) / _SAMPLE_CHARACTERS)
    sample = [texts[row][:_SAMPLE_CHARACTERS] for row in rows]
    points = code_points(sample, artifact.meta["settings"]["normalize"], lower=artifact.kind == "hybrid")
    if "speller" in artifact.meta:
        forms = Forms.stored_in(artifact)
        points = forms.fold(forms.visible(points))
    sample = points.strings()

    vectors, weight = character_vectors(artifact), artifact.arrays["network.weight"]
    known = vectors(vectors.alphabet)
    cosines = weight @ (known / (np.linalg.norm(known, axis=1, keepdims=True) + 1e-9)).T
    nearest = ["".join(map(chr, points)) for points in vectors.alphabet[cosines.argmax(axis=2)].T]

    strongest = np.argsort(-np.linalg.norm(weight, axis=(0, 2)))[:count]
    found = Counter(text[start : start + 3] for text in sample for start in range(len(text) - 2))
    trigrams = [trigram for trigram, _ in found.most_common(_TRIGRAMS)]
    inputs = vectors(code_points(trigrams).values).reshape(len(trigrams), 3, weight.shape[2])
    excitement = np.tensordot(weight[:, strongest], inputs, ((0, 2), (1, 2)))
    listed = [
        (int(number), nearest[number], [trigrams[nth] for nth in np.argsort(-row)[:_PHRASES]])
        for number, row in zip(strongest, excitement, strict=True)
    ]
    of_filters, of_corpus = _script_shares(nearest), _script_shares(sample)
    return Filters(listed, {script: (of_filters[script], of_corpus[script]) for script in of_filters}, source)


def _script_shares(texts: list[str]) -> dict[str, float]:
    counts = Counter("".join(texts))
    shares = dict.fromkeys([*_SCRIPTS.values(), "symbols", "other letters"], 0.0)
    for character, count in counts.items():
        first_word = unicodedata.name(character, "").replace("-", " ").partition(" ")[0]
        shares[_SCRIPTS.get(first_word, "other letters" if character.isalpha() else "symbols")] += (
            count / counts.total()
        )
    return shares
