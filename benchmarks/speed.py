"""`glyph train` and its predictions beside scikit-learn and fastText."""

import statistics
from functools import partial

import glyphcli
from benchmarks import peers
from benchmarks.harness import Bench, Cost, glyph, median_seconds, python, seconds_of, show

CORPORA = ("news", "wikizh", "intents")


def training_costs(bench: Bench, corpus: str) -> dict[str, Cost]:
    train = f"{corpus}/train"
    costs = {name: python("-m", "benchmarks.peers", name, bench.file(train)) for name in ("svm", "fasttext")}
    _, costs["glyph --fast"] = bench.train("train", train, f"{corpus}.fast.npz", "--fast")
    _, costs["glyph"] = bench.train("train", train, f"{corpus}.npz")
    _, costs["glyph --network"] = bench.train("train", train, f"{corpus}.network.npz", "--network")
    return costs


def rate(predict, texts: list[str]) -> float:
    return sum(map(len, texts)) / median_seconds(partial(predict, texts), 41) / 1e6


def prediction_rates(bench: Bench, corpus: str) -> list[str]:
    texts, _ = peers.read(bench.file(f"{corpus}/test"))
    model = bench.work / f"{corpus}.npz"
    rivals = glyphcli.load(model).predict, peers.train_fasttext(bench.file(f"{corpus}/train"))
    ours, theirs = (rate(call, texts) for call in rivals)
    disguised = bench.file(f"{corpus}/test-disguised")
    in_disguise = [f"{rate(call, peers.read(disguised)[0]):.1f}" for call in rivals] if disguised.exists() else []
    alone = (statistics.median(seconds_of(partial(call, [text])) for text in texts[:500]) for call in rivals)
    return [
        corpus,
        f"{ours:.1f}",
        f"{theirs:.1f}",
        f"{ours / theirs:.1f}×",
        " / ".join(in_disguise),
        " / ".join(f"{seconds * 1e3:.3f}" for seconds in alone),
        f"{model.stat().st_size / 1e6:.1f}",
    ]


def run(bench: Bench) -> None:
    bench.train("train", "aspects/train", "warm.npz", "--epochs", 1)  # numba compiles once, after installing
    costs = {corpus: training_costs(bench, corpus) for corpus in CORPORA}
    rows = [[name, *(each[name] for each in costs.values())] for name in costs["news"]]
    show("Training, whole process", ["method", *costs], rows)
    show(
        "Prediction from Python, M characters a second",
        ["corpus", "glyph", "fastText", "ratio", "disguised", "one text a call, ms", "model, MB"],
        [prediction_rates(bench, corpus) for corpus in CORPORA],
    )

    model = bench.work / "news.npz"
    article = peers.read(bench.file("news/test"))[0][0]
    starts = {
        "glyph predict, one sentence": lambda: glyph("predict", model, stdin=f"{article[:40]}\n"),
        f"glyph predict, one article of {len(article):,} characters": lambda: glyph(
            "predict", model, stdin=f"{article}\n"
        ),
        "import sklearn.svm": lambda: python("-c", "import sklearn.svm"),
        "glyph --help": lambda: glyph("--help"),
    }
    rows = [[name, f"{statistics.median(start().seconds for _ in range(5)):.2f}"] for name, start in starts.items()]
    show("From a cold process", ["command", "seconds"], rows)
