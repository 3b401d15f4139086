"""What --precision delivers on the test files, beside the best threshold in hindsight."""

import warnings

from benchmarks.few_labels import draw
from benchmarks.harness import Bench, show
from glyphcli import GlyphClassifier, read_corpus
from glyphcli.evaluation.evaluate import Evaluation, evaluate
from glyphcli.settings import DecisionOptions
from glyphcli.tables import percent

CORPORA, SIZES, PRECISIONS = ("intents", "headlines", "ynat"), (1_500, None), (0.9, 0.95)
# A label's share says little on fewer answers.
FEWEST_ANSWERS = 30


def weakest(result: Evaluation) -> str:
    shares = [share for count, share in result.answers.labels.values() if count >= FEWEST_ANSWERS]
    return percent(min(shares)) if shares else ""


def run(bench: Bench) -> None:
    table = []
    for corpus in CORPORA:
        test = read_corpus(bench.file(f"{corpus}/test"))
        for rows in SIZES:
            model = GlyphClassifier().fit(*draw(bench, corpus, rows, 0)[:2]).model_
            for precision in PRECISIONS:
                with warnings.catch_warnings(action="ignore"):
                    overall, each = (
                        evaluate(model, test, DecisionOptions(precision=precision, per_label=per_label), "", corpus)
                        for per_label in (False, True)
                    )
                most = ((overall.record.shares_right() >= precision).nonzero()[0][-1] + 1) / len(test)
                shares = overall.answers.share_right or 0, overall.answers.share, most
                cells = [*map(percent, shares), weakest(overall), percent(each.answers.share), weakest(each)]
                table.append([corpus, f"{rows:,}" if rows else "all", percent(precision), *cells])
    header = ["corpus", "rows", "asked", "right", "answered", "in hindsight", "weakest label"]
    show("Precision", [*header, "--per-label: answered", "weakest label"], table)
