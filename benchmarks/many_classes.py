"""Hundreds to thousands of classes with a few short rows each: which article does a sentence come from?"""

import random
import re
from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVC

from benchmarks import peers
from benchmarks.harness import Bench, glyph, show
from glyphcli.tables import percent
from glyphcli.threads import thread_map

SIZES = (300, 1_500, 5_000)
TRAINING_ROWS, TEST_ROWS, SHORTEST, LONGEST = 12, 2, 10, 30


def sentences_by_article(path: Path, classes: int, seed: int) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """Training and test rows of label and text. Each is a clause that only one article has."""
    articles = [set(re.findall(f"[^。、\\s]{{{SHORTEST},{LONGEST}}}", text)) for text in peers.read(path)[0]]
    seen, shared = set(), set()
    for clauses in articles:
        shared |= seen & clauses
        seen |= clauses
    generator, needed = random.Random(seed), TRAINING_ROWS + TEST_ROWS
    usable = [sorted(own) for clauses in articles if len(own := clauses - shared) >= needed]
    drawn = [generator.sample(clauses, needed) for clauses in generator.sample(usable, classes)]
    rows = [[(f"a{number}", clause) for clause in clauses] for number, clauses in enumerate(drawn)]
    return [row for own in rows for row in own[TEST_ROWS:]], [row for own in rows for row in own[:TEST_ROWS]]


def svm_accuracy(train: list[tuple[str, str]], test: list[tuple[str, str]]) -> float:
    """A class at a time, since all of its weights at once would not fit in memory."""
    (labels, texts), (truth, tested) = (map(np.array, zip(*rows, strict=True)) for rows in (train, test))
    vectorizer, classes = peers.tf_idf(peers.prepared), np.unique(labels)
    features, new = vectorizer.fit_transform(texts), vectorizer.transform(tested)
    margins = thread_map(
        lambda label: LinearSVC(tol=0.01).fit(features, labels == label).decision_function(new), classes.tolist()
    )
    return np.mean(classes[np.argmax(margins, axis=0)] == truth)


def write(path: Path, rows: list[tuple[str, str]]) -> Path:
    path.write_text("".join(f"{label}\t{text}\n" for label, text in [("label", "text"), *rows]), "utf-8")
    return path


def run(bench: Bench) -> None:
    table = []
    for classes in SIZES:
        train, test = sentences_by_article(bench.file("news/train"), classes, seed=0)
        model, tested = bench.work / "many.npz", write(bench.work / "many-test.tsv", test)
        cost = glyph("train", write(bench.work / "many.tsv", train), "--holdout", 0, "-o", model)
        (scores,) = bench.scores_on(model, tested)
        figures = percent(scores["accuracy"]), percent(svm_accuracy(train, test)), cost, glyph("predict", model, tested)
        table.append([f"{classes:,}", *figures, f"{model.stat().st_size / 1e6:.0f}"])
    show("Many classes, accuracy", ["classes", "glyph", "SVM", "training", "predicting", "model, MB"], table)
