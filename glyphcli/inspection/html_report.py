"""The HTML report: one static page, with no script and nothing fetched. Jinja escapes all users' text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from glyphcli.console import printable
from glyphcli.evaluation import report
from glyphcli.evaluation.evaluate import Evaluation
from glyphcli.inspection.explanation import Explanation, explain
from glyphcli.inspection.explanation_view import colour
from glyphcli.tables import percent

_MATRIX_CLASSES, _CONFUSIONS, _MISTAKES, _EXCERPT = 80, 10, 15, 200
_TRADE_OFF_POINTS = 50


@dataclass(frozen=True)
class Confusion:
    labels: list[str]
    # (true, decided) → rows
    counts: Counter[tuple[str, str]]
    totals: Counter[str]
    left_out: int

    @property
    def commonest(self) -> list[tuple[tuple[str, str], int]]:
        return [(pair, count) for pair, count in self.counts.most_common() if pair[0] != pair[1]][:_CONFUSIONS]


@dataclass(frozen=True)
class Mistake:
    truth: str
    score: float
    explanation: Explanation
    shortened: bool


def as_html(results: Sequence[Evaluation]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"percent": percent, "colour": colour, "trade_off": _trade_off}
    overview = report.as_tables(results, per_class=False)
    results = report.clean(results)
    sections = [(result, report.class_tables([result])[0], _confusion(result), _mistakes(result)) for result in results]
    side_by_side = report.class_tables(results, least_models=2)
    template = environment.get_template("report.html.jinja")
    return template.render(overview=overview, side_by_side=side_by_side, sections=sections).lstrip()


def _trade_off(result: Evaluation) -> list[tuple[float, float]]:
    """The share of the rows that are answered, the surest first, and the share of those that are right."""
    shares = result.record.shares_right()
    counts = np.unique(np.linspace(0, len(shares), _TRADE_OFF_POINTS + 1).round().astype(int).clip(1))
    return list(zip((counts / len(shares)).tolist(), shares[counts - 1].tolist(), strict=True))


def _confusion(result: Evaluation) -> Confusion:
    """With several labels a row, each missed label is paired with each wrong one."""
    counts: Counter[tuple[str, str]] = Counter()
    for (row, decided), rows in Counter(zip(result.corpus.labels, result.decided, strict=True)).items():
        truth, chosen = set(result.model.tree.deepest(row)), set(decided)
        pairs = [(label, label) for label in truth & chosen] + list(product(truth - chosen, chosen - truth))
        counts.update(dict.fromkeys(sorted(pairs), rows))
    totals = Counter({each.label: each.support for each in result.scores.classes})
    labels = sorted(label for label, _ in totals.most_common(_MATRIX_CLASSES))
    return Confusion(labels, counts, totals, len(totals) - len(labels))


def _mistakes(result: Evaluation) -> list[Mistake]:
    """The wrong labels that scored highest."""
    wrong = [
        (decision[0][1], row, decision[0][0])
        for row, (decision, truth) in enumerate(zip(result.decisions, result.corpus.labels, strict=True))
        if decision and decision[0][0] not in truth and decision[0][0] in result.model.tree.index
    ]
    mistakes = []
    for score, row, label in sorted(wrong, reverse=True)[:_MISTAKES]:
        text = result.corpus.texts[row].strip()
        explanation = explain(result.model, text[:_EXCERPT], label)
        mistakes.append(Mistake(" | ".join(result.corpus.labels[row]), score, explanation, len(text) > _EXCERPT))
    return mistakes
