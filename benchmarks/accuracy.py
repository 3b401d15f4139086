"""`glyph train` on every corpus, with one set of defaults, beside the best of its peers."""

import statistics

import glyphcli
from benchmarks import best_peer
from benchmarks.harness import Bench, f1_pair, show
from benchmarks.reading import reading_figure
from glyphcli.tables import percent

CORPORA = ("authors", "news", "headlines", "intents", "tnews", "wikizh", "ynat", "ndc", "aspects", "names")
# `names` has one row a label, which is taken for ids unless its column is named.
LABELS = ("--label-column", "label")
OPTIONS = ("--fast", "--network")


def measure(bench: Bench, corpus: str) -> dict[str, tuple[list[float], list[str]]]:
    """For each test file, the leads over the best peer of the default and of each option; and the table's row."""
    tests = bench.tests_of(corpus)
    models = (
        bench.train("train", f"{corpus}/train", f"{corpus}{''.join(option)}.npz", *LABELS, *option)[0]
        for option in ((), *zip(OPTIONS))
    )
    ours = zip(*(bench.scores(model, *tests) for model in models), strict=True)
    theirs = best_peer.peer_scores(bench.file(f"{corpus}/train"), list(map(bench.file, tests)))
    results, reader = {}, glyphcli.load(bench.work / f"{corpus}.npz")
    for test, (default, *others), peers in zip(tests, ours, theirs, strict=True):
        leads = [100 * (scores["micro_f1"] - max(peers.values())) for scores in (default, *others)]
        figures = [f1_pair(default), f"{leads[0]:+.1f}", f"{default['calibration_error']:.3f}"]
        figures.append(reading_figure(reader, bench, test))
        rivals = [*peers.values(), *(scores["micro_f1"] for scores in others)]
        results[test] = leads, [test, *figures, *map(percent, rivals)]
    return results


def run(bench: Bench) -> None:
    results = {test: result for corpus in CORPORA for test, result in measure(bench, corpus).items()}
    rows = []
    for title, is_clean in (("clean", True), ("variants", False)):
        leads, own = zip(*(each for test, each in results.items() if test.endswith("/test") == is_clean), strict=True)
        default, *others = (f"{statistics.mean(column):+.2f}" for column in zip(*leads, strict=True))
        rows += [*own, [f"{title}, mean lead", "", default, "", "", *[""] * len(best_peer.NAMES), *others]]
    show(
        "Micro-F1, and the default's macro-F1",
        ["file", "glyph train", "lead", "ECE", "read", *best_peer.NAMES, *OPTIONS],
        rows,
    )
