"""The peers' scores. Each peer tries a few settings, and keeps whichever scores best on the clean test file."""

import random
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks import peers

NAMES = ("SVM", "fastText", "tidy SVM")
COSTS, EPOCHS = (0.3, 1, 4), (10, 50)
# Whole books train as windows of these many characters.
LONG_DOCUMENT, SVM_WINDOW, FASTTEXT_WINDOW = 3_000, 1_000, 256

Rows = tuple[list[str], list[str]]
# For each setting and each test file, rows × classes of scores that are positive where a label applies.
Trials = Iterator[list[np.ndarray]]


def peer_scores(train: Path, tests: list[Path]) -> list[dict[str, float]]:
    """For each test file, each peer's micro-F1. The first file chooses the settings."""
    rows, tested = peers.read(train), list(map(peers.read, tests))
    binarizer = MultiLabelBinarizer().fit(row.split("|") for row in rows[1])
    texts = [each for each, _ in tested]
    trials = (
        svm_trials(rows, texts, binarizer, peers.prepared),
        fasttext_trials(rows, texts, binarizer),
        svm_trials(rows, texts, binarizer, peers.tidied),
    )
    best = (
        max([micro_f1(*pair, binarizer, rows) for pair in zip(trial, tested, strict=True)] for trial in peer)
        for peer in trials
    )
    return [dict(zip(NAMES, scores, strict=True)) for scores in zip(*best, strict=True)]


def svm_trials(
    rows: Rows, tests: list[list[str]], binarizer: MultiLabelBinarizer, prepare: Callable[[str], str]
) -> Trials:
    texts, labels = windowed(rows, SVM_WINDOW)
    vectorizer = peers.tf_idf(prepare)
    features, targets = vectorizer.fit_transform(texts), binarizer.transform(row.split("|") for row in labels)
    tested = list(map(vectorizer.transform, tests))
    for cost in COSTS:
        svm = OneVsRestClassifier(LinearSVC(C=cost, random_state=0)).fit(features, targets)
        yield list(map(svm.decision_function, tested))


def fasttext_trials(rows: Rows, tests: list[list[str]], binarizer: MultiLabelBinarizer) -> Trials:
    pairs = list(zip(*windowed(rows, FASTTEXT_WINDOW), strict=True))
    random.Random(0).shuffle(pairs)  # fastText reads in file order
    settings = {"loss": "ova", "lr": 0.5} if is_multi_label(rows) else {"lr": 1}
    for epochs in EPOCHS:
        model = peers.fit_fasttext(*zip(*pairs, strict=True), epoch=epochs, **settings)
        output = model.get_output_matrix()[[model.labels.index(f"__label__{name}") for name in binarizer.classes_]]
        yield [
            np.array([model.get_sentence_vector(peers.spaced(text)) for text in texts]) @ output.T for texts in tests
        ]


def windowed(rows: Rows, width: int) -> Rows:
    if statistics.median(map(len, rows[0])) <= LONG_DOCUMENT:
        return rows
    pairs = zip(*rows, strict=True)
    pieces = [(text[start : start + width], label) for text, label in pairs for start in range(0, len(text), width)]
    return [text for text, _ in pieces], [label for _, label in pieces]


def is_multi_label(rows: Rows) -> bool:
    return any("|" in row for row in rows[1])


def micro_f1(scores: np.ndarray, test: Rows, binarizer: MultiLabelBinarizer, train: Rows) -> float:
    """Of the best label and, on a multi-label corpus, every other that is over the threshold."""
    chosen = (scores > 0) & is_multi_label(train)
    chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
    truth, decided = [row.split("|") for row in test[1]], binarizer.inverse_transform(chosen)
    both = MultiLabelBinarizer(sparse_output=True).fit([*truth, *decided])
    return f1_score(both.transform(truth), both.transform(decided), average="micro")
