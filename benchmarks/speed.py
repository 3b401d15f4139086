"""`glyph train` and its predictions beside scikit-learn and fastText."""

import os
import statistics
from collections.abc import Callable, Mapping
from functools import partial
from unittest import mock

import glyphcli
from benchmarks import peers
from benchmarks.harness import Bench, Cost, glyph, python, seconds_of, show

TRAINED = ("news", "tnews", "wikizh", "intents", "ynat")
PREDICTED = (*TRAINED, "headlines", "ndc", "aspects", "authors")
TRAINING_RUNS, CALLS, SINGLE_TEXTS = 3, 15, 500
# So much text is piped, so that starting the process is a small part of it.
PIPED_CHARACTERS = 20_000_000
WORST_CASE_CHARACTERS = 200_000


def in_turn(calls: Mapping[str, Callable[[], object]], times: int) -> dict[str, float]:
    """Median seconds. Taking turns spreads a shared machine's slow spells over all. The first round is untimed."""
    rounds = [[seconds_of(call) for call in calls.values()] for _ in range(times + 1)][1:]
    return dict(zip(calls, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def training_costs(bench: Bench, corpus: str) -> list[object]:
    train = f"{corpus}/train"
    runs = [partial(python, "-m", "benchmarks.peers", name, bench.file(train)) for name in ("svm", "fasttext")]
    runs.append(lambda: bench.train("train", train, f"{corpus}.npz")[1])
    rounds = [[run() for run in runs] for _ in range(TRAINING_RUNS)]
    *theirs, ours = (
        sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2] for costs in zip(*rounds, strict=True)
    )
    ratio = min(cost.seconds for cost in theirs) / ours.seconds
    return [corpus, *theirs, ours, f"{ratio:.1f}×", f"{(bench.work / f'{corpus}.npz').stat().st_size / 1e6:.1f}"]


def batch_rates(texts: list[str], rivals: Mapping[str, peers.Predict]) -> list[str]:
    ours, theirs = in_turn({name: partial(call, texts) for name, call in rivals.items()}, CALLS).values()
    millions = sum(map(len, texts)) / 1e6
    return [f"{millions / ours:.1f} / {millions / theirs:.1f}", f"{theirs / ours:.1f}×"]


def prediction_rates(bench: Bench, corpus: str) -> list[str]:
    path = bench.work / f"{corpus}.npz"
    if corpus not in TRAINED:
        bench.train("train", f"{corpus}/train", path.name)
    rivals = {"glyph": glyphcli.load(path).predict, "fastText": peers.train_fasttext(bench.file(f"{corpus}/train"))}
    texts, disguised = peers.read(bench.file(f"{corpus}/test"))[0], bench.file(f"{corpus}/test-disguised")
    clean = batch_rates(texts, rivals)
    in_disguise = batch_rates(peers.read(disguised)[0], rivals)[1] if disguised.exists() else ""
    rounds = [[seconds_of(partial(call, [text])) for text in texts[:SINGLE_TEXTS]] for call in [*rivals.values()] * 5]
    ours, theirs = (statistics.median(map(statistics.median, rounds[first::2])) * 1e6 for first in (0, 1))
    return [corpus, *clean, in_disguise, f"{ours:.0f} / {theirs:.0f}"]


def ways_of_calling(bench: Bench, corpus: str) -> list[str]:
    path, texts = bench.work / f"{corpus}.npz", peers.read(bench.file(f"{corpus}/test"))[0]
    texts *= PIPED_CHARACTERS // sum(map(len, texts))
    model, lines = glyphcli.load(path), "".join(f"{text}\n" for text in texts)

    def on_threads(count: int) -> float:
        with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(count)):
            return seconds_of(partial(model.predict, texts))

    runs = [partial(on_threads, 1), partial(on_threads, 2), lambda: glyph("predict", path, stdin=lines).seconds]
    rounds = [[run() for run in runs] for _ in range(3)]
    return [corpus, *(f"{len(lines) / 1e6 / statistics.median(seconds):.1f}" for seconds in zip(*rounds, strict=True))]


def worst_cases(bench: Bench, corpus: str) -> list[str]:
    """One long text of each kind, against as much of the test file."""
    model, size = glyphcli.load(bench.work / f"{corpus}.npz"), WORST_CASE_CHARACTERS
    clean = ("".join(peers.read(bench.file(f"{corpus}/test"))[0]) * 10)[:size]
    texts = {
        "clean": clean,
        "one filler": "★" * size,
        "mixed fillers": "".join("★・ _*♪.~"[ord(character) % 8] for character in clean),
        "unknown characters": "".join(chr(0x3400 + nth * 7919 % 6582) for nth in range(size)),
    }
    cells = []
    for call in model.predict, model.read:
        usual, *others = in_turn({name: partial(call, [text]) for name, text in texts.items()}, 3).values()
        cells.append(" / ".join(f"{seconds / usual:.1f}×" for seconds in others))
    return [corpus, *cells]


def cold_starts(bench: Bench) -> list[list[str]]:
    lines = {corpus: peers.read(bench.file(f"{corpus}/test"))[0][0][:40] + "\n" for corpus in ("news", "wikizh")}
    starts: dict[str, Callable[[], Cost]] = {
        f"glyph predict, one line, {corpus}": partial(glyph, "predict", bench.work / f"{corpus}.npz", stdin=line)
        for corpus, line in lines.items()
    }
    starts |= {"import sklearn.svm": partial(python, "-c", "import sklearn.svm"), "glyph --help": partial(glyph, "-h")}
    rounds = [[start().seconds for start in starts.values()] for _ in range(7)]
    return [
        [name, f"{statistics.median(own):.2f}"] for name, own in zip(starts, zip(*rounds, strict=True), strict=True)
    ]


def run(bench: Bench) -> None:
    warm, _ = bench.train("train", "aspects/train", "warm.npz")  # numba compiles once, after installing
    glyph("predict", warm, bench.file("aspects/test"))
    show(
        "Training, whole process",
        ["corpus", "scikit-learn", "fastText", "glyph", "against the faster", "model, MB"],
        [training_costs(bench, corpus) for corpus in TRAINED],
    )
    show(
        "Prediction from Python, glyph / fastText",
        ["corpus", "M characters a second", "ratio", "disguised", "one text a call, µs"],
        [prediction_rates(bench, corpus) for corpus in PREDICTED],
    )
    show(
        "M characters a second",
        ["corpus", "Python, one thread", "two threads", "through a pipe"],
        [ways_of_calling(bench, corpus) for corpus in ("news", "wikizh")],
    )
    show(
        "Time against clean text: one filler / mixed fillers / unknown characters",
        ["corpus", "predict", "read"],
        [worst_cases(bench, corpus) for corpus in ("news", "tnews", "intents", "authors")],
    )
    show("From a cold process", ["command", "seconds"], cold_starts(bench))
