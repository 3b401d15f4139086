"""What unlabelled rows and a pretrained encoder gain, over seeded draws of the training rows."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

import numpy as np

from benchmarks import peers
from benchmarks.harness import Bench, show
from glyphcli import GlyphClassifier, read_corpus
from glyphcli.evaluation.evaluate import evaluate
from glyphcli.settings import DecisionOptions
from glyphcli.tables import percent

CORPORA, SEEDS, UNLABELLED = ("intents", "headlines", "tnews", "wikizh", "ynat"), (0, 1, 2), 5_000
# Each method's settings, and whether it is given the unlabelled rows.
METHODS = {
    "plain": ({}, False),
    "--unlabelled": ({}, True),
    "--pretrained": ({"pretrained": "small"}, False),
    "both": ({"pretrained": "small"}, True),
    "both, --distil": ({"pretrained": "small", "distil": True}, True),
}
SIZES = {300: list(METHODS), 1_500: list(METHODS), 10_000: ["plain", "--pretrained"]}


def draw(bench: Bench, corpus: str, rows: int | None, seed: int) -> tuple[list[str], list[str], list[str]]:
    """Texts, their labels, and the texts of the next rows. A smaller draw is the start of a larger one."""
    pairs = list(zip(*peers.read(bench.file(f"{corpus}/train")), strict=True))
    random.Random(seed).shuffle(pairs)
    texts, labels = map(list, zip(*pairs, strict=True))
    return texts[:rows], labels[:rows], texts[rows:][:UNLABELLED] if rows else []


@contextmanager
def remembering_vectors() -> Iterator[None]:
    """The encoder is frozen, so each text need be encoded only once, which saves most of an hour."""
    from glyphcli.nn.pretrained.encoder import Encoder
    from glyphcli.nn.pretrained.files import fetch, restored, stored

    encoder, known = Encoder(restored(stored(fetch("small"))), "cpu"), {}

    def encode(texts: list[str]) -> np.ndarray:
        if new := sorted(set(texts) - known.keys()):
            known.update(zip(new, encoder(new), strict=True))
        return np.array([known[text] for text in texts])

    with (
        mock.patch("glyphcli.models.hybrid.train.open_encoder", return_value=encode),
        mock.patch("glyphcli.models.hybrid.encoder.member.EncoderMember._opened", return_value=encode),
    ):
        yield


def scores(bench: Bench, corpus: str, rows: int | None, method: str, seed: int) -> tuple[float, float]:
    """Accuracy and calibration error on the test file."""
    (texts, labels, more), (settings, has_more) = draw(bench, corpus, rows, seed), METHODS[method]
    model = GlyphClassifier(**settings).fit(texts, labels, unlabelled=more if has_more else None).model_
    found = evaluate(model, read_corpus(bench.file(f"{corpus}/test")), DecisionOptions(), method, corpus)
    return found.scores.accuracy, found.calibration.error


def run(bench: Bench) -> None:
    table = []
    with remembering_vectors():
        for rows, methods in SIZES.items():
            for method in methods:
                found = np.array([[scores(bench, name, rows, method, seed) for seed in SEEDS] for name in CORPORA])
                accuracies, errors = found[:, :, 0], found[:, :, 1].mean(axis=1)
                if method == "plain":
                    plain, gains = accuracies, ["", ""]
                else:
                    gains = [f"{100 * gain:+.1f}" for gain in ((accuracies - plain).mean(), (accuracies - plain).min())]
                table.append(
                    [f"{rows:,}", method, *map(percent, accuracies.mean(axis=1)), *gains, f"{errors.max():.3f}"]
                )
        whole = [[method, percent(scores(bench, "intents", None, method, 0)[0])] for method in SIZES[10_000]]
    show("Few labels", ["rows", "method", *CORPORA, "mean gain", "least gain", "worst ECE"], table)
    show("All of intents", ["method", "accuracy"], whole)
