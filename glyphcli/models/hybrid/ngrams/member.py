"""The n-grams' opinion: their margins, and how much of a text they know."""

from itertools import pairwise

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.models.hybrid.member import Batch, Opinion
from glyphcli.models.hybrid.ngrams import weights
from glyphcli.text.ngrams import NgramTrie
from glyphcli.text.ragged import Ragged, row_means
from glyphcli.text.tf_idf import TfIdf

# Features take up to a hundred bytes a character, so a huge document is scored in stretches.
_CHARACTERS_AT_ONCE = 500_000


class NgramMember:
    def __init__(self, model: Artifact) -> None:
        part = model.part("ngrams")
        self._numbers, arrays = part.numbers, part.arrays
        trie, idf = NgramTrie.unpack(arrays["key_steps"]), arrays["idf"].astype(np.float32)
        self._tf_idf = TfIdf(trie, self._numbers["reach"], idf, arrays["unknown_idf"].astype(np.float32))
        self._margins = weights.scorer(arrays, len(model.meta["labels"]["classes"]))

    def opinion(self, batch: Batch) -> Opinion:
        """A respelled text counts partly as it was typed, in case the speller was wrong."""
        margins, familiarity = self._score(batch.meant)
        if batch.respelled.any():
            rows = np.flatnonzero(batch.respelled)
            typed_margins, typed_familiarity = self._score(batch.typed.take(rows))
            margins[rows] += self._numbers["typed_share_of_margins"] * (typed_margins - margins[rows])
            familiarity[rows] += self._numbers["typed_share_of_familiarity"] * (typed_familiarity - familiarity[rows])
        return Opinion(margins, familiarity)

    def _score(self, texts: Ragged) -> tuple[np.ndarray, np.ndarray]:
        windows, rows = texts.windows(self._numbers["window"])
        stretches = windows.offsets[-1] // _CHARACTERS_AT_ONCE + 1
        margins, known = [], []
        for first, last in pairwise(len(windows) * nth // stretches for nth in range(stretches + 1)):
            features, shares = self._tf_idf(Ragged(windows.values, windows.offsets[first : last + 1]))
            margins.append(self._margins(features) * np.float32(self._numbers["unit"]))
            known.append(shares)
        return row_means(np.concatenate(margins), rows), row_means(np.concatenate(known), rows)
