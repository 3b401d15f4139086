"""How much a kind of step must gain: more than it does by chance in clean rows of the training corpus.

Titles full of rare names need far more proof than stock phrases do. The rows are read by trigrams that did not
count them.
"""

import math
from collections.abc import Iterator

import numpy as np

from glyphcli.spelling.channel import Channel
from glyphcli.spelling.passages import Findings
from glyphcli.text.ragged import Ragged

# A fifth of the rows are left out at a time, until so many passages or characters have been read.
_FOLDS, _PASSAGES, _CHARACTERS = 5, 4_000, 100_000
# The shares of clean rows in which one kind of step may earn its fee, and reach its proof. A row counts as at most
# so many passages.
_FEE_SHARE, _PROOF_SHARE, _MOST_PASSAGES = 0.03, 0.0005, 4
# Evidence by chance falls off exponentially. The rate is fitted to so many of the highest, as if some more had shown
# the usual spread, and with outliers clipped: those are rows that really are disguised.
_TAIL, _USUAL_TAIL, _USUAL_SPREAD, _OUTLIER = 30, 3, 1.5, 8.0
# However many training rows are disguised, this much is enough.
_HIGHEST_FEE, _HIGHEST_PROOF, _HIGHEST_SUSPICION = 8.0, 20.0, 1.5
# The share of a long clean text that is searched.
_SUSPECT_SHARE = 0.1


def clean_samples(texts: Ragged, passage: int, seed: int) -> Iterator[tuple[Ragged, Ragged]]:
    """Rows to leave out, and passages of them to read."""
    generator = np.random.default_rng(seed)
    wanted = min(_PASSAGES, _CHARACTERS // min(len(texts.values) // len(texts) + 1, passage))
    for rows in np.array_split(generator.permutation(len(texts)), min(_FOLDS, len(texts))):
        if wanted > 0:
            left_out = texts.take(rows[:wanted])
            passages = left_out.windows(passage)[0]
            yield left_out, passages.take(generator.permutation(len(passages))[:wanted])
            wanted -= len(passages)


def raised(channel: Channel, found: list[Findings], row_length: float) -> Channel:
    gains = np.concatenate([each.gains for each in found])
    fees = np.maximum(np.quantile(gains, 1 - _FEE_SHARE, axis=0).clip(0, _HIGHEST_FEE), channel.fees)
    share = _PROOF_SHARE / min(max(2 * row_length / channel.passage, 1), _MOST_PASSAGES)
    evidence = np.concatenate([each.evidence for each in found]).T
    proofs = np.clip(
        [_rarely_reached(*each, share) for each in zip(evidence, channel.fees, strict=True)],
        channel.proofs,
        _HIGHEST_PROOF,
    )
    suspicions = np.concatenate([each.suspicions for each in found])
    plain = min(max(float(np.quantile(suspicions, 1 - _SUSPECT_SHARE)), channel.least_suspicion), _HIGHEST_SUSPICION)
    return channel._replace(plain_suspicion=plain, fees=tuple(fees.tolist()), proofs=tuple(proofs.tolist()))


def _rarely_reached(evidence: np.ndarray, least: float, share: float) -> float:
    """Nothing under the `least` has been recorded."""
    base = max(float(np.sort(evidence)[-1 - min(_TAIL, len(evidence) // 10)]), least)
    excess = (evidence[evidence > base] - base).clip(0, _OUTLIER)
    spread = float(excess.sum() + _USUAL_TAIL * _USUAL_SPREAD) / (len(excess) + _USUAL_TAIL)
    return base + spread * math.log((len(excess) + 1) / len(evidence) / share)
