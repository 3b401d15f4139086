"""`glyph train` and its predictions beside scikit-learn and fastText."""

import statistics

import glyphcli
from benchmarks import peers
from benchmarks.harness import Bench, Cost, glyph, median_seconds, python, show


def training_costs(bench: Bench, corpus: str) -> dict[str, Cost]:
    train = f"{corpus}/train"
    costs = {name: python("-m", "benchmarks.peers", name, bench.file(train)) for name in ("svm", "fasttext")}
    _, costs["glyph --fast"] = bench.train("train", train, f"{corpus}.fast.npz", "--fast")
    _, costs["glyph"] = bench.train("train", train, f"{corpus}.npz")
    return costs


def run(bench: Bench) -> None:
    bench.train("train", "aspects/train", "warm.npz", "--epochs", 1)  # numba compiles once, after installing
    costs = {corpus: training_costs(bench, corpus) for corpus in ("news", "wikizh")}
    rows = [[name, *(each[name] for each in costs.values())] for name in costs["news"]]
    show("Training, whole process", ["method", *costs], rows)

    rows, model = [], bench.work / "news.npz"
    for corpus, path in (("news", model), ("intents", bench.train("train", "intents/train", "intents.npz")[0])):
        texts, _ = peers.read(bench.file(f"{corpus}/test"))
        rivals = glyphcli.load(path).predict, peers.train_fasttext(bench.file(f"{corpus}/train"))
        ours, theirs = (sum(map(len, texts)) / median_seconds(lambda p=p, t=texts: p(t), 9) / 1e6 for p in rivals)
        rows.append(
            [
                corpus,
                f"{ours:.1f}",
                f"{theirs:.1f}",
                f"{ours / theirs:.1f}×",
                f"{path.stat().st_size / 1e6:.1f}",
            ]
        )
    show(
        "Prediction from Python, M characters a second",
        ["corpus", "glyph", "fastText", "ratio", "model, MB"],
        rows,
    )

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
