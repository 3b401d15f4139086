"""Fitting the encoder's head. Each row is encoded once, and each fold is then one small linear system."""

import numpy as np
from scipy.linalg import cholesky, solve, solve_triangular

from glyphcli.artifacts import Artifact, Part
from glyphcli.console import note
from glyphcli.models.hybrid.encoder.member import Encode, directions, likenesses, vectors_of
from glyphcli.models.hybrid.member import Opinion, OutOfFold, margin_weight
from glyphcli.models.task import Task
from glyphcli.nn.pretrained.extra import require_extra
from glyphcli.settings import RunOptions
from glyphcli.spelling.speller import Speller
from glyphcli.text.ragged import Ragged, sample_rows

# As chosen on validation rows of five corpora, where this kernel led a linear head by 0.6 points.
_SHARPNESS, _RIDGE = 1.0, 0.4
# A text is compared with so many training rows. Up to this many rows, the regression is exact.
_LANDMARKS = 3_000
# Keeps the landmarks' likenesses invertible when some are copies.
_JITTER = 1e-3
# A passage fits the 128 tokens that small encoders read. A long document gives at most so many.
_WIDTH, _MOST_PASSAGES = 160, 4
# Two cores encode so many characters in about four minutes. Past either bound the n-grams leave little to add.
_MOST_CHARACTERS, _MOST_ROWS = 1_000_000, 30_000
# Of what the n-grams' margins usually weigh.
_USUAL_SHARE = 0.8


def open_encoder(model: Artifact, name: str, run: RunOptions, *, kept: bool) -> Encode:
    """If it is `kept`, add its files to `model`."""
    require_extra("--pretrained")
    from glyphcli.nn.pretrained.encoder import Encoder
    from glyphcli.nn.pretrained.files import fetch, stored

    network = fetch(name)
    files = stored(network) if kept else None
    encoder = Encoder(network, run.device)
    if files:
        model.add("pretrained", Part(encoder.numbers, files))
    return encoder


def fit_encoder(
    model: Artifact,
    task: Task,
    encode: Encode,
    speller: Speller | None,
    surface: Ragged,
    unlabelled: Ragged,
    masks: list[np.ndarray],
) -> OutOfFold:
    """Add the head to `model`."""
    lengths, scored = np.append(surface.lengths, unlabelled.lengths), np.flatnonzero(np.any(masks, axis=0))
    affordable = (n for n in range(_MOST_PASSAGES, 1, -1) if lengths.clip(0, n * _WIDTH).sum() <= _MOST_CHARACTERS)
    passages = next(affordable, 1)
    rows = _learnt_rows(task.targets, surface.lengths.clip(0, passages * _WIDTH), scored)
    if len(rows) < len(surface):
        note(f"The encoder learns from {len(rows):,} of the {len(surface):,} rows.")
    vectors = vectors_of(surface.take(rows).followed_by(unlabelled), encode, speller, _WIDTH, passages)
    centre = vectors[: len(rows)].mean(axis=0)
    known, unknown = np.split(directions(vectors, centre), [len(rows)])
    landmarks = known[sample_rows(len(rows), len(rows) / _LANDMARKS)].astype(np.float16)

    def likeness_of(some: np.ndarray) -> np.ndarray:
        return likenesses(some, landmarks.astype(np.float32), _SHARPNESS)

    row_weights = task.weights[rows]
    ridge = _Ridge(likeness_of(known), likeness_of(landmarks.astype(np.float32)), task.targets[rows], row_weights)
    heads = [ridge.without(mask[rows]) for mask in [*masks, np.zeros(len(surface), bool)]]
    arrays = {"centre": centre, "landmarks": landmarks, "weights": heads[-1][0], "biases": heads[-1][1]}
    model.add("encoder", Part({"width": _WIDTH, "passages": passages, "sharpness": _SHARPNESS}, arrays))

    logits = np.empty((len(scored), len(task.tree.classes)), np.float32)
    for mask, (weights, biases) in zip(masks, heads, strict=False):
        logits[mask[scored]] = likeness_of(known[mask[rows]]) @ weights + biases
    likeness = likeness_of(unknown)
    guesses = [likeness @ weights + biases for weights, biases in heads]
    return OutOfFold(scored, Opinion(logits), _USUAL_SHARE * margin_weight(len(task.tree.classes)), guesses)


def _learnt_rows(targets: np.ndarray, lengths: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """Ascending: the `scored` rows, a row of each class, and as many more as can be afforded."""
    order = np.random.default_rng(0).permutation(len(targets))
    needed = np.union1d(scored, order[targets[order].argmax(axis=0)])
    order = np.append(needed, order[~np.isin(order, needed)])
    count = min(np.searchsorted(np.cumsum(lengths[order]), _MOST_CHARACTERS, "right"), _MOST_ROWS)
    return np.sort(order[: max(count, len(needed))])


class _Ridge:
    """Kernel ridge regression on targets of -1 and 1, by Nyström's method."""

    def __init__(self, likeness: np.ndarray, among: np.ndarray, targets: np.ndarray, row_weights: np.ndarray) -> None:
        """`likeness` is that of the rows to the landmarks, and `among` that of the landmarks to each other."""
        self._root = cholesky(among + _JITTER * np.eye(len(among))).astype(np.float32)
        self._signs, self._roots = np.where(targets, np.float32(1), np.float32(-1)), np.sqrt(row_weights)[:, None]
        self._features = solve_triangular(self._root, likeness.T, trans="T", overwrite_b=True).T
        self._features *= self._roots
        self._gram = self._features.T @ self._features + np.float32(_RIDGE) * np.eye(len(among), dtype=np.float32)

    def without(self, left_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The landmarks' weights and the classes' biases."""
        roots, absent = self._roots * ~left_out[:, None], self._features[left_out]
        biases = np.average(self._signs, axis=0, weights=roots[:, 0] ** 2)
        pulls = self._features.T @ ((self._signs - biases) * roots)
        return solve_triangular(self._root, solve(self._gram - absent.T @ absent, pulls, assume_a="pos")), biases
