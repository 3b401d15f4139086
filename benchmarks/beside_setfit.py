"""glyph and SetFit, with the same encoder and rows. As a script, it trains SetFit, for timing."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

import glyphcli
from benchmarks import peers
from benchmarks.few_labels import CORPORA, draw
from benchmarks.harness import Bench, glyph, median_seconds, python, show
from benchmarks.many_classes import write
from glyphcli.settings import ENCODERS
from glyphcli.tables import percent

ROWS = 300
# SetFit's default, every pair of rows, would take over ten times as long.
PAIRS_A_ROW = 10


def quick_precision() -> AbstractContextManager:
    """SetFit gets bfloat16 wherever glyph does."""
    import torch

    from glyphcli.nn.training.tensors import has_quick_bfloat16

    return torch.autocast("cpu", torch.bfloat16, enabled=has_quick_bfloat16(torch.device("cpu")), cache_enabled=False)


def train_setfit(corpus: str, folder: str) -> None:
    os.environ["THP_MEM_ALLOC_ENABLE"] = "1"  # each step allocates a gradient of 400 MB, quicker in huge pages
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    rows = glyphcli.read_corpus(corpus)
    data = Dataset.from_dict({"text": list(map(peers.prepared, rows.texts)), "label": [own for (own,) in rows.labels]})
    model = SetFitModel.from_pretrained(ENCODERS["small"], device="cpu")
    quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
    with quick_precision():
        Trainer(model, TrainingArguments(folder, num_iterations=PAIRS_A_ROW, **quiet), train_dataset=data).train()
    model.save_pretrained(folder)


def setfit_predictor(folder: Path) -> Callable[[list[str]], object]:
    from setfit import SetFitModel

    model = SetFitModel.from_pretrained(str(folder), device="cpu")

    def predict(texts: list[str]) -> object:
        with quick_precision():
            return model.predict(list(map(peers.prepared, texts)), as_numpy=True, show_progress_bar=False)

    return predict


def tested(predict: Callable[[list[str]], object], texts: list[str], labels: list[str]) -> tuple[float, float]:
    """Accuracy, and texts a second."""
    predict(texts[:200])  # untimed, to load kernels and weights
    started = time.perf_counter()
    answers = predict(texts)
    if (seconds := time.perf_counter() - started) < 1:  # too short to time once
        seconds = median_seconds(lambda: predict(texts))
    return float(np.mean(np.array(answers) == np.array(labels))), len(texts) / seconds


def measured(bench: Bench, corpus: str) -> list[tuple[float, ...]]:
    """For SetFit, --pretrained and --distil: accuracy, texts a second, seconds of training, and megabytes on disk."""
    (texts, labels, more), test = draw(bench, corpus, ROWS, 0), peers.read(bench.file(f"{corpus}/test"))
    rows = write(bench.work / "few.tsv", list(zip(labels, texts, strict=True)))
    (unlabelled := bench.work / "more.txt").write_text("\n".join(more), "utf-8")
    cost = python("-m", "benchmarks.beside_setfit", rows, folder := bench.work / "setfit")
    size = sum(path.stat().st_size for path in folder.rglob("*"))
    results = [(*tested(setfit_predictor(folder), *test), cost.seconds, size / 1e6)]
    for options in [], ["--distil", "--unlabelled", unlabelled]:
        model = bench.work / "few.npz"
        cost = glyph("train", rows, "--holdout", 0, "--pretrained", "small", *options, "-o", model)
        results.append((*tested(glyphcli.load(model).predict, *test), cost.seconds, model.stat().st_size / 1e6))
    return results


def run(bench: Bench) -> None:
    found = np.array([measured(bench, corpus) for corpus in CORPORA])
    figures = {
        "accuracy": percent,
        "texts a second": "{:,.0f}".format,
        "training, s": "{:,.0f}".format,
        "size, MB": "{:,.0f}".format,
    }
    table = [
        [figure, method, *map(spelt, found[:, nth, column]), spelt(found[:, nth, column].mean())]
        for column, (figure, spelt) in enumerate(figures.items())
        for nth, method in enumerate(["SetFit", "--pretrained", "--distil"])
    ]
    show(f"Beside SetFit, at {ROWS} rows", ["", "method", *CORPORA, "mean"], table)


if __name__ == "__main__":
    train_setfit(*sys.argv[1:])
