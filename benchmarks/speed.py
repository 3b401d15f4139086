"""`glyph train` and its predictions beside scikit-learn and fastText."""

import statistics

import glyphcli
from benchmarks import peers
from benchmarks.harness import Bench, glyph, median_seconds, python, show


def run(bench: Bench) -> None:
    bench.train("train", "aspects/train", "warm.npz", "--epochs", 1)  # numba compiles once, after installing
    news = bench.file("news/train")
    costs = {name: python("-m", "benchmarks.peers", name, news) for name in ("svm", "fasttext")}
    _, costs["glyph --fast"] = bench.train("train", "news/train", "news.fast.npz", "--fast")
    model, costs["glyph"] = bench.train("train", "news/train", "news.npz")
    show("Training on news, whole process", ["method", "cost"], list(costs.items()))

    rows = []
    for corpus, path in (
        ("news", model),
        ("intents", bench.train("train", "intents/train", "intents.npz")[0]),
    ):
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
