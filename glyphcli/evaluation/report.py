"""Evaluations as tables and as JSON."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

from glyphcli.evaluation.evaluate import Evaluation
from glyphcli.evaluation.metrics import Answers
from glyphcli.models.track_record import wilson_interval
from glyphcli.settings import Measure
from glyphcli.tables import Table, as_markdown, as_spreadsheet, as_terminal, percent

# On fewer, the share right is several points off by chance.
_TELLING_ROWS = 300


def as_json(results: Sequence[Evaluation]) -> str:
    objects = []
    for result in results:
        scores = asdict(result.scores) | {"calibration_error": result.calibration.error}
        scores["almost_never_predicted"] = [each.label for each in result.neglected]
        scores["trained_rows"] = result.trained_rows
        scores |= {"answered": result.answers.share, "answered_right": result.answers.share_right}
        if not result.model.tree.separator:
            del scores["levels"]
        objects.append(
            {"model": result.model_name, "data": result.data_name, "disguise": result.disguise or None} | scores
        )
    return json.dumps(objects, ensure_ascii=False, indent=2) + "\n"


def as_csv(results: Sequence[Evaluation]) -> str:
    """A number in each cell."""
    header = ["model", "data", "rows", "accuracy", "accuracy from", "accuracy to", "micro-F1", "macro-F1"]
    rows = []
    for result in results:
        scores, answers = result.scores, result.answers
        shares = scores.accuracy, *scores.accuracy_interval, scores.micro_f1, scores.macro_f1, answers.share
        right = "" if answers.share_right is None else percent(answers.share_right)
        rows.append([result.model_name, result.rows_name, scores.rows, *map(percent, shares), right])
    return as_spreadsheet([*header, "answered", "answered right"], rows)


def render(results: Sequence[Evaluation], form: str, *, per_class: bool, styled: bool) -> str:
    if form in ("json", "csv"):
        return as_json(results) if form == "json" else as_csv(results)
    shown = as_tables(results, per_class=per_class)
    return as_markdown(shown) if form == "markdown" else as_terminal(shown, styled=styled)


def failures(results: Sequence[Evaluation], measure: Measure | None, bar: float) -> list[str]:
    """A sentence for each result that is under `bar`, which is a share or a percentage."""
    least, named = bar / (100 if bar > 1 else 1), f" ({measure})" if measure else ""
    return [
        f"{result.model_name} scores {score:.4f}{named} on {result.rows_name}, under {least:g}."
        for result in results
        if (score := result.measured(measure)) < least
    ]


def as_tables(results: Sequence[Evaluation], *, per_class: bool = True) -> list[Table]:
    tables = [answer_table(results)] if any(result.abstains for result in results) else []
    tables, results = [*tables, summary_table(clean(results)), *stress_tables(results)], clean(results)
    if any(result.scores.levels for result in results):
        tables.append(level_table(results))
    return tables + (class_tables(results) if per_class else [])


def clean(results: Sequence[Evaluation]) -> list[Evaluation]:
    return [result for result in results if not result.disguise]


def stress_tables(results: Sequence[Evaluation]) -> list[Table]:
    """A table for each set of rows. In `results`, each clean one is followed by its disguised ones."""
    by_rows: dict[tuple[str, ...], list[list[Evaluation]]] = defaultdict(list)
    for result in results:
        if not result.disguise:
            by_rows[result.data_name, *result.corpus.texts].append(own := [])
        own.append(result)
    return [_stress_table(columns) for columns in by_rows.values() if len(columns[0]) > 1]


def _stress_table(columns: list[list[Evaluation]]) -> Table:
    first, rows = columns[0][0], []
    for line in zip(*columns, strict=True):
        changed = sum(map(str.__ne__, line[0].corpus.texts, first.corpus.texts))
        cells = [line[0].disguise or "clean", f"{changed:,}"]
        for result, (undisguised, *_) in zip(line, columns, strict=True):
            change = f"{100 * (result.measured() - undisguised.measured()):+.1f}"
            cells += [percent(result.measured()), change if result.disguise else ""]
        rows.append(cells)
    header = ["disguise", "rows changed", *(name for own in columns for name in (own[0].model_name, "change"))]
    measure = "Micro-F1" if any(own[0].model.tree.multi_label for own in columns) else "Accuracy"
    footnote = "glyph makes these from the tables that it reads with, so other people's disguises may cost it more."
    return Table(f"{measure} on {first.data_name} in disguise, in percent", header, rows, 1, footnote)


def summary_table(results: Sequence[Evaluation]) -> Table:
    rows = [
        [
            *(
                result.model_name,
                result.rows_name,
                f"{result.scores.rows:,}",
                percent(result.scores.accuracy),
            ),
            "–".join(map(percent, result.scores.accuracy_interval)),
            *(percent(result.scores.micro_f1), percent(result.scores.macro_f1)),
        ]
        for result in results
    ]
    multi_label = any(result.model.tree.multi_label for result in results)
    header = ["model", "data", "rows", "accuracy", "95% interval", "micro-F1", "macro-F1"]
    footnotes = ["Accuracy counts a row only if all its labels are right."] * multi_label
    footnotes += ["Here a row without an answer counts as wrong."] * any(result.abstains for result in results)
    return Table("Scores, in percent", header, rows, 2, " ".join(footnotes + overlaps(results)))


def answer_table(results: Sequence[Evaluation]) -> Table:
    rows = []
    for result in results:
        answers = result.answers
        right = ["–"] * 3
        if answers.share_right is not None and answers.interval:
            right = [percent(answers.share_right), "–".join(map(percent, answers.interval)), _weakest(answers)]
        rows.append([result.model_name, result.rows_name, f"{len(result.corpus):,}", percent(answers.share), *right])
    header = ["model", "data", "rows", "answered", "right of those", "95% interval", "weakest label"]
    is_rough = any(result.options.precision and len(result.corpus) < _TELLING_ROWS for result in results)
    footnote = "So few rows tell little: the validation rows that set the bar are the better guide." * is_rough
    return Table("Answers, in percent", header, rows, 2, footnote)


def _weakest(answers: Answers) -> str:
    """By the top of a label's interval, so that one wrong answer of two does not make it the weakest."""
    ranked = [
        (wilson_interval(round(count * share), count)[1], f"{label}: {percent(share)} of {count:,}")
        for label, (count, share) in answers.labels.items()
        if share < 1
    ]
    return min(ranked)[1] if ranked else "–"


def overlaps(results: Sequence[Evaluation]) -> list[str]:
    return [
        f"{result.model_name} was trained on {result.trained_rows:,} of the {len(result.corpus):,} rows of "
        f"{result.data_name}, which flatter it."
        for result in clean(results)
        if result.trained_rows
    ]


def level_table(results: Sequence[Evaluation]) -> Table:
    rows = [
        [
            result.model_name,
            result.data_name,
            str(level.level),
            percent(level.micro_f1),
            percent(level.macro_f1),
        ]
        for result in results
        for level in result.scores.levels
    ]
    return Table("Levels", ["model", "data", "level", "micro-F1", "macro-F1"], rows, 2)


def class_tables(results: Sequence[Evaluation], least_models: int = 1) -> list[Table]:
    """For each set of rows: one model's precision, recall and F1, or several models' F1 side by side."""
    by_rows = defaultdict(list)
    for result in results:
        by_rows[result.data_name, tuple(result.corpus.labels)].append(result)
    tables = []
    for (data, _), group in by_rows.items():
        if len(group) < least_models:
            continue
        scored = [{each.label: each for each in result.scores.classes} for result in group]
        support = {label: each.support for classes in scored for label, each in classes.items()}
        measures = ("precision", "recall", "f1") if len(group) == 1 else ("f1",)
        names = ["precision", "recall", "F1"] if len(group) == 1 else [result.model_name for result in group]
        rows = [
            [label, f"{support[label]:,}"]
            + [
                percent(getattr(classes[label], name)) if label in classes else "–"
                for classes in scored
                for name in measures
            ]
            for label in sorted(support)
        ]
        title = f"Classes in {data}" if len(group) == 1 else f"F1 of each class in {data}"
        tables.append(Table(title, ["label", "rows", *names], rows))
    return tables
