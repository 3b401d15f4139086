"""The two peers, through `glyph baseline`, on every corpus."""

from benchmarks.accuracy import CORPORA, LABELS
from benchmarks.harness import Bench, f1_pair, show


def run(bench: Bench) -> None:
    def scores(corpus: str, method: str) -> list[str]:
        model, _ = bench.train("baseline", f"{corpus}/train", "baseline.npz", "--method", method, *LABELS)
        return list(map(f1_pair, bench.scores(model, *bench.tests_of(corpus))))

    rows = [
        row
        for corpus in CORPORA
        for row in zip(bench.tests_of(corpus), scores(corpus, "char-svm"), scores(corpus, "fasttext"), strict=True)
    ]
    show("Peers through glyph baseline, micro / macro-F1", ["file", "char-svm", "fasttext"], rows)
