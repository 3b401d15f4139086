"""`glyph train-title`: its accuracy, and its speed beside the same network in plain torch."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

import glyphcli
from benchmarks.harness import Bench, f1_pair, glyph, seconds_of, show
from glyphcli.artifacts import load_artifact
from glyphcli.corpus.labels.tree import LabelTree
from glyphcli.models.loading import model_of
from glyphcli.models.title import train as title
from glyphcli.models.title.model import tokenizer_of
from glyphcli.settings import RunOptions, TitleSettings
from glyphcli.tables import percent
from glyphcli.words.tokenizer import numbered
from glyphcli.words.vectors import WordVectors

SETTINGS = TitleSettings(holdout=0, level_transfer=False)


class PlainTitle(nn.Module):
    def __init__(self, vectors: WordVectors, words: list[str], classes: int) -> None:
        super().__init__()
        subwords = vectors.subwords_of(["", *words])
        numbers = torch.tensor(np.unique(subwords.values, return_inverse=True)[1] + 1)
        self.subwords = nn.utils.rnn.pad_sequence(list(numbers.split(subwords.lengths.tolist())), batch_first=True)
        start = torch.tensor(np.pad(vectors(words), ((1, 0), (0, 0))))
        self.words = nn.Embedding.from_pretrained(start, freeze=False, padding_idx=0)
        shifts = torch.zeros(int(numbers.max()) + 1, vectors.dim)
        self.shifts = nn.EmbeddingBag.from_pretrained(shifts, freeze=False, padding_idx=0)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(vectors.dim, title.FILTERS, width, padding=width // 2) for width in title.WIDTHS
        )
        size = title.FILTERS * len(title.WIDTHS)
        self.hidden = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size), nn.ReLU())
        self.dropout, self.output = nn.Dropout(title.DROPOUT), nn.Linear(size, classes)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        distinct, places = ids.unique(return_inverse=True)
        words = (self.words(distinct) + self.shifts(self.subwords[distinct]))[places].mT
        pooled = torch.cat([convolution(words).max(dim=2).values for convolution in self.convolutions], dim=1)
        return self.output(self.hidden(self.dropout(pooled.relu())))


def plain_accuracy(bench: Bench, vectors_path: Path) -> float:
    """Padded batches and a dense embedding update, with glyph's own recipe."""
    train, test = (glyphcli.read_corpus(bench.file(f"intents/{name}")) for name in ("train", "test"))
    artifact, tree = load_artifact(vectors_path), LabelTree.infer(train)
    words, tokens = numbered(tokenizer_of(artifact).split(train.texts + test.texts))
    rows = torch.tensor(tokens.values).long().split(tokens.lengths.tolist())
    labels = torch.tensor([tree.index.get(row[0], -1) for row in train.labels + test.labels])
    recipe = title.title_recipe(tokens.take(np.arange(len(train))), SETTINGS, tree, tree.depth)
    plan = recipe.plan

    torch.manual_seed(0)
    network = PlainTitle(WordVectors.from_arrays(artifact.arrays), words, len(tree.classes))
    rates = {name: plan.rate * factor for name, factor in plan.rate_factors.items()}
    groups = [
        {"params": [*network.convolutions.parameters(), *network.hidden.parameters(), *network.output.parameters()]},
        {"params": network.words.parameters(), "lr": rates["table.vectors"], "weight_decay": 0},
        {"params": network.shifts.parameters(), "lr": rates["table.shifts"], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, plan.rate, (0.9, 0.99), weight_decay=plan.weight_decay)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda n: min(20 * (n + 1) / plan.steps, 1) * (1 - n / plan.steps)
    )
    order = torch.cat([torch.randperm(len(train)) for _ in range(plan.steps * recipe.batch // len(train) + 1)])
    for batch in order.split(recipe.batch)[: plan.steps]:
        ids = nn.utils.rnn.pad_sequence([rows[row] for row in batch.tolist()], batch_first=True)
        logits = network(ids * (torch.rand(ids.shape) >= recipe.wildcard))
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, labels[batch], label_smoothing=recipe.smoothing).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        logits = network.eval()(nn.utils.rnn.pad_sequence(list(rows[len(train) :]), batch_first=True))
    return (logits.argmax(dim=1) == labels[len(train) :]).float().mean().item()


def our_accuracy(bench: Bench, vectors_path: Path) -> float:
    train, test = (glyphcli.read_corpus(bench.file(f"intents/{name}")) for name in ("train", "test"))
    model = model_of(title.train_title(train, SETTINGS, RunOptions(device="cpu"), vectors_path))
    return float(np.mean([(label,) == row for label, row in zip(model.predict(test.texts), test.labels, strict=True)]))


def run(bench: Bench) -> None:
    vectors = bench.work / "vectors.npz"
    if not vectors.exists():
        texts = bench.data / "unlabelled/aozora.txt.gz", bench.file("news/train")
        print(f"Word vectors: {glyph('train-vectors', *texts, '--holdout', 0, '-o', vectors)}\n")
    show_accuracy(bench, vectors)
    show_speed(bench, vectors)


def show_accuracy(bench: Bench, vectors: Path) -> None:
    rows = []
    for corpus in ("intents", "ndc", "aspects"):
        model, cost = bench.train("train-title", f"{corpus}/train", "title.pt", "--vectors", vectors)
        (scores,) = bench.scores(model, f"{corpus}/test")
        rows.append([corpus, *map(f1_pair, scores["levels"]), cost, f"{model.stat().st_size / 1e6:.0f}"])
    show("glyph train-title, micro / macro-F1", ["trained on", "level 1", "level 2", "training", "MB"], rows)


def show_speed(bench: Bench, vectors: Path) -> None:
    rows, accuracies = [], []
    for name, method in (("plain torch", plain_accuracy), ("glyph", our_accuracy)):
        seconds = seconds_of(lambda method=method: accuracies.append(method(bench, vectors)))
        rows.append([name, f"{seconds:.1f}", percent(accuracies[-1])])
    show("One level of intents/train, from files to test accuracy", ["", "seconds", "accuracy"], rows)
