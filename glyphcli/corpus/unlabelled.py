"""More texts for a corpus, without labels; and keeping them apart from the rows that a model is tested on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from glyphcli.corpus.copies import fingerprints, has_copy
from glyphcli.corpus.corpus import Corpus, Unlabelled
from glyphcli.corpus.files.loading import stream_texts
from glyphcli.corpus.files.source import check_size
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import require


def with_unlabelled(corpus: Corpus, paths: Iterable[Path]) -> Corpus:
    """Each file is plain lines, or a corpus whose labels are ignored."""
    for path in paths:
        texts: list[str] = []
        size = 0
        for batch in stream_texts(path, ReadOptions(), corpus.precedent()):
            texts += batch["text"]
            check_size(str(path), size := size + sum(map(len, batch["text"])), len(texts))
        require(any(map(str.strip, texts)), f"{path} holds no text. Check --unlabelled.")
        corpus = replace(corpus, unlabelled=corpus.unlabelled.plus(texts))
    return corpus


def apart_from(unlabelled: Unlabelled, tested: Corpus, trained: Sequence[str] = ()) -> Unlabelled:
    """One of each text that is not blank or `trained` on, and that a split would not put with the `tested` rows."""
    if not len(unlabelled):
        return unlabelled
    groups = set(tested.groups or ())
    rows = enumerate(zip(unlabelled.texts, unlabelled.groups, strict=True))
    unlabelled = unlabelled.take(row for row, (text, group) in rows if text.strip() and group not in groups)
    prints, firsts = np.unique(fingerprints(unlabelled.texts), return_index=True)
    unlabelled = unlabelled.take(np.sort(firsts[~np.isin(prints, fingerprints([*tested.texts, *trained]))]))
    if tested.is_templated or not (len(tested) and len(unlabelled)):
        return unlabelled
    return unlabelled.take(np.flatnonzero(~has_copy(unlabelled.texts, tested.texts)))
