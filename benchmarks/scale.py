"""Every command at its usual size and at ten times that, through the CLI and from Python."""

import random
from pathlib import Path

from benchmarks import peers
from benchmarks.harness import Bench, glyph, python, show

PREDICT = "import sys, glyphcli; glyphcli.load(sys.argv[1]).predict(glyphcli.read_corpus(sys.argv[2]).texts)"
FIT = (
    "import sys, glyphcli; corpus = glyphcli.read_corpus(sys.argv[1]);"
    "glyphcli.GlyphClassifier(fast=True).fit(corpus.texts, [row[0] for row in corpus.labels])"
)


def enlarged(source: Path, times: int, path: Path) -> Path:
    """The rows, and then new ones spliced from pieces of two texts of one label, so that few repeat."""
    texts, labels = peers.read(source)
    by_label: dict[str, list[str]] = {}
    for text, label in zip(texts, labels, strict=True):
        by_label.setdefault(label, []).append(text)
    generator = random.Random(0)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("label\ttext\n")
        for copy in range(times):
            for text, label in zip(texts, labels, strict=True):
                if copy:
                    other = generator.choice(by_label[label])
                    text = text[: len(text) // 2] + other[len(other) // 2 :]
                file.write(f"{label}\t{text}\n")
    return path


def run(bench: Bench) -> None:
    model, other = bench.work / "scale.npz", bench.work / "scale.other"
    # The slow methods make one pass, or less, which is what grows with the data.
    commands = {
        "train --fast": lambda data: glyph("train", data, "--fast", "-o", other),
        "train": lambda data: glyph("train", data, "-o", model),
        "predict": lambda data: glyph("predict", model, data),
        "eval": lambda data: glyph("eval", model, "--data", data),
        "load(...).predict": lambda data: python("-c", PREDICT, model, data),
        "GlyphClassifier(fast=True).fit": lambda data: python("-c", FIT, data),
        "check": lambda data: glyph("check", data),
        "embed": lambda data: glyph("embed", data, "-o", other),
        "train-clcnn --epochs 0.5": lambda data: glyph("train-clcnn", data, "--epochs", 0.5, "-o", other),
    }
    sizes = [(corpus, times) for corpus in ("wikizh", "news") for times in (1, 10)]
    columns = []
    for corpus, times in sizes:
        data = enlarged(bench.file(f"{corpus}/train"), times, bench.work / "scale.tsv")
        columns.append([command(data) for command in commands.values()])
        print(f"{corpus} × {times}:", *columns[-1], sep=" | ", flush=True)
    show(
        "Scale, whole process",
        ["", *(f"{corpus} × {times}" for corpus, times in sizes)],
        list(zip(commands, *columns, strict=True)),
    )
