"""Does the held-out score of an augmented corpus still tell how fresh rows will do?"""

import random

from benchmarks import peers
from benchmarks.harness import Bench, glyph, show
from benchmarks.many_classes import write
from glyphcli.tables import percent

CORPORA, ROWS, COPIES = ("intents", "tnews", "ynat"), 4_000, 3
EDITED_SHARES = (0, 0.1, 0.2)


def edited(text: str, share: float, generator: random.Random, pool: str) -> str:
    """With this share of its characters lost, added, replaced or swapped."""
    for _ in range(max(round(share * len(text)), 1)):
        at, other = generator.randrange(max(len(text), 1)), generator.choice(pool)
        pair = text[at : at + 2]
        text = text[:at] + generator.choice([pair[1:], other + pair, other + pair[1:], pair[::-1]]) + text[at + 2 :]
    return text


def accuracies(bench: Bench, corpus: str, share: float) -> str:
    """Both sets of rows are drawn from the training file, and augmented alike."""
    generator, (texts, labels) = random.Random(0), peers.read(bench.file(f"{corpus}/train"))
    drawn, pool = generator.sample(list(zip(labels, texts, strict=True)), 2 * ROWS), "".join(texts)
    files = []
    for name, rows in ("known", drawn[:ROWS]), ("fresh", drawn[ROWS:]):
        copies = [(label, edited(text, share, generator, pool)) for label, text in rows * COPIES if share]
        files.append(write(bench.work / f"{name}.tsv", rows + copies))
    glyph("train", files[0], "--fast", "--holdout", 0.3, "-o", model := bench.work / "copies.npz")
    (held_out,), (fresh,) = bench.scores_on(model), bench.scores_on(model, files[1])
    return f"{percent(held_out['accuracy'])} / {percent(fresh['accuracy'])}"


def run(bench: Bench) -> None:
    table = [[corpus, *(accuracies(bench, corpus, share) for share in EDITED_SHARES)] for corpus in CORPORA]
    header = ["corpus", *(f"{share:.0%} edited" if share else "no copies" for share in EDITED_SHARES)]
    show("Accuracy on held-out rows / on fresh rows", header, table)
