"""Which rows a model was trained on, so that a score on them is not taken for a score on new text."""

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.corpus.copies import fingerprints
from glyphcli.corpus.corpus import Corpus

# Only the least fingerprints are kept, which are a fair sample of the texts. These take 400 KB.
_MOST_REMEMBERED = 50_000


def remembered(rows: Corpus) -> np.ndarray:
    # With counts it sorts, which is quicker than its hashing.
    distinct, _ = np.unique(np.array(rows.prints, np.int64), return_counts=True)
    return distinct[:_MOST_REMEMBERED]


def trained_rows(model: Artifact, corpus: Corpus) -> int:
    """Exact for the training file itself and for a model that remembers every text; else estimated from the sample."""
    origin = model.meta["origin"]
    if corpus.sha256 == origin["sha256"]:
        return min(origin["training_rows"], len(corpus))
    trained, prints = model.arrays["trained"], fingerprints(corpus.texts)
    sample = prints if len(trained) < _MOST_REMEMBERED else prints[prints <= trained[-1]]
    return round(np.isin(sample, trained).sum() * len(prints) / max(len(sample), 1))
