"""`glyph train` on every corpus, with one set of defaults."""

from benchmarks.harness import Bench, f1_pair, show

CORPORA = ("authors", "news", "headlines", "intents", "tnews", "wikizh", "ndc", "aspects")


def run(bench: Bench) -> None:
    rows = []
    for corpus in CORPORA:
        tests = bench.tests_of(corpus)
        model, cost = bench.train("train", f"{corpus}/train", f"{corpus}.npz")
        fast, fast_cost = bench.train("train", f"{corpus}/train", f"{corpus}.fast.npz", "--fast")
        for test, scores, fast_scores in zip(
            tests, bench.scores(model, *tests), bench.scores(fast, *tests), strict=True
        ):
            rows.append(
                [
                    test,
                    f1_pair(scores),
                    f"{scores['calibration_error']:.3f}",
                    f1_pair(fast_scores),
                    cost,
                    fast_cost,
                ]
            )
    show(
        "glyph train, micro / macro-F1",
        ["file", "default", "its ECE", "--fast", "training", "with --fast"],
        rows,
    )
