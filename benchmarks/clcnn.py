"""`glyph train-clcnn`: its accuracy, and its kernel beside the same networks in plain torch."""

import torch
from torch import nn

import glyphcli
from benchmarks.harness import Bench, median_seconds, seconds_of, show
from glyphcli.models.clcnn.train import train_clcnn
from glyphcli.nn.layers import TokenTable
from glyphcli.settings import ClcnnSettings, RunOptions
from glyphcli.tables import percent

BATCH, WINDOW, CLASSES = 64, 128, 9
EPOCHS = 3


class PlainWide(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convolution, self.output = nn.Conv1d(64, 1024, 3), nn.Linear(1024, CLASSES)

    def forward(self, codes: torch.Tensor) -> torch.Tensor:
        return self.output(self.convolution(codes).max(dim=2).values.relu())


def plain_rates(network: nn.Module) -> tuple[float, float]:
    """Characters a second in training and in prediction, on ready-made batches."""
    codes, labels = torch.randn(BATCH, 64, WINDOW), torch.randint(CLASSES, (BATCH,))
    optimiser = torch.optim.Adam(network.parameters())

    def step() -> None:
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(codes), labels).backward()
        optimiser.step()

    training, predicting = (median_seconds(call, 11) for call in (step, torch.no_grad()(lambda: network(codes))))
    return BATCH * WINDOW / training, BATCH * WINDOW / predicting


def our_rates(bench: Bench, corpus: str) -> tuple[float, float]:
    """The same, from strings. Training counts the characters that reach the network, over the whole call."""
    rows, characters = glyphcli.read_corpus(bench.file(f"{corpus}/train")), []

    def count(module: nn.Module, inputs: tuple) -> None:
        if isinstance(module, TokenTable):
            characters.append(len(inputs[0]))

    def train(epochs: float) -> None:
        characters.clear()
        train_clcnn(rows, ClcnnSettings(holdout=0, epochs=epochs), RunOptions(device="cpu")).save(path)

    path = bench.work / "timed.pt"
    with nn.modules.module.register_module_forward_pre_hook(count):
        train(0.02)
        seconds = seconds_of(lambda: train(EPOCHS))
    texts = glyphcli.read_corpus(bench.file(f"{corpus}/test")).texts
    return sum(characters) / seconds, sum(map(len, texts)) / median_seconds(lambda: glyphcli.load(path).predict(texts))


def run(bench: Bench) -> None:
    show_accuracy(bench)
    show_speed(bench)


def show_accuracy(bench: Bench, corpora: tuple[str, ...] = ("authors", "headlines", "news")) -> None:
    rows = []
    for corpus in corpora:
        model, cost = bench.train("train-clcnn", f"{corpus}/train", f"{corpus}.pt", "--wildcard", 0.2)
        rows += [[test, percent(bench.scores(model, test)[0]["accuracy"]), cost] for test in bench.tests_of(corpus)]
    show("glyph train-clcnn --wildcard 0.2", ["file", "accuracy", "training"], rows)


def show_speed(bench: Bench) -> None:
    plain = plain_rates(PlainWide())
    rates = {"plain torch": plain} | {f"glyph on {corpus}": our_rates(bench, corpus) for corpus in ("news", "tnews")}
    rows = [
        [name, *(f"{rate / 1e3:,.0f} ({rate / base:.1f}×)" for rate, base in zip(pair, plain, strict=True))]
        for name, pair in rates.items()
    ]
    show("The wide network, thousand characters a second", ["", "training", "loading and predicting"], rows)

    corpora = ("authors", "headlines")
    trained = (bench.train("train-clcnn", f"{corpus}/train", "deep.pt", "--arch", "deep")[1] for corpus in corpora)
    show("glyph train-clcnn --arch deep", ["corpus", "training"], list(map(list, zip(corpora, trained, strict=True))))
