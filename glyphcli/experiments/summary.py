"""Runs summed up as a paper would: mean and spread, costs, and whether the best method's lead is real."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from glyphcli import tables
from glyphcli.experiments.plan import Run
from glyphcli.experiments.running import Result
from glyphcli.tables import Table, percent

_SIGNIFICANT = 0.05


@dataclass
class Row:
    """One method on one test set, over its seeds and folds."""

    corpus: str
    test: str
    method: str
    series: str
    swept: dict[str, Any]
    runs: int
    # Each measure's mean and standard deviation.
    mean: dict[str, float]
    spread: dict[str, float]
    training_seconds: float
    characters_per_second: float
    model_bytes: float
    # Of a paired t-test against the best method, over test rows; None for the best.
    p_value: float | None = None
    by_row: np.ndarray = field(default_factory=lambda: np.zeros(0), repr=False)


def summarise(results: list[tuple[Run, Result]]) -> list[Row]:
    groups: dict[tuple[str, str], dict[str, list[tuple[Run, Result]]]] = defaultdict(lambda: defaultdict(list))
    for run, result in results:
        for name, test in zip(_test_names(run), result["tests"], strict=True):
            groups[run.data.name, name][run.method.label].append((run, result | test))
    rows = []
    for (_, test), methods in groups.items():
        rivals = [_row(test, runs) for runs in methods.values()]
        best = max(rivals, key=lambda row: row.mean["micro_f1"])
        for row in rivals:
            row.p_value = None if row is best else _paired_test(best.by_row, row.by_row)
        rows += rivals
    return rows


def render(rows: list[Row], form: str, *, styled: bool) -> str:
    if form in ("json", "csv"):
        records = list(map(_record, rows))
        if form == "json":
            return json.dumps(records, ensure_ascii=False, indent=2, default=str) + "\n"
        header = list(dict.fromkeys(key for record in records for key in record))
        cells = (["" if record.get(key) is None else record[key] for key in header] for record in records)
        return tables.as_spreadsheet(header, cells)
    shown = [_table(rivals) for rivals in by_test(rows)]
    return tables.as_markdown(shown) if form == "markdown" else tables.as_terminal(shown, styled=styled)


def by_test(rows: list[Row]) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.corpus, row.test].append(row)
    return list(groups.values())


def _test_names(run: Run) -> list[str]:
    names = [test.name for test in run.data.tests]
    return (names if len(set(names)) == len(names) else list(map(str, run.data.tests))) or [f"{run.data.folds} folds"]


def _row(test: str, runs: list[tuple[Run, Result]]) -> Row:
    measures = defaultdict(list)
    by_fold = defaultdict(list)
    for run, result in runs:
        by_fold[run.fold].append(result["by_row"])
        for name in ("accuracy", "micro_f1", "macro_f1"):
            measures[name].append(result[name])
        for level in result["levels"]:
            for name in ("micro_f1", "macro_f1"):
                measures[f"level_{level['level']}_{name}"].append(level[name])
    run = runs[0][0]
    return Row(
        *(run.data.name, test, run.method.label, run.method.name, run.method.swept, len(runs)),
        mean={name: float(np.mean(values)) for name, values in measures.items()},
        spread={name: float(np.std(values, ddof=len(values) > 1)) for name, values in measures.items()},
        training_seconds=float(np.median([result["seconds"] for _, result in runs])),
        characters_per_second=float(np.median([result["characters_per_second"] for _, result in runs])),
        model_bytes=float(np.median([result["bytes"] for _, result in runs])),
        by_row=np.concatenate([np.mean(seeds, axis=0) for seeds in by_fold.values()]),
    )


def _paired_test(best: np.ndarray, other: np.ndarray) -> float:
    from scipy.stats import ttest_rel

    differences = best - other
    if np.ptp(differences) < 1e-9:  # the t statistic is undefined; this is the sign test's answer
        return 1.0 if abs(differences[0]) < 1e-9 else min(2 * 0.5 ** len(differences), 1.0)
    return float(ttest_rel(best, other).pvalue)


def _record(row: Row) -> dict[str, Any]:
    record = {
        key: value for key, value in asdict(row).items() if key not in ("series", "swept", "mean", "spread", "by_row")
    }
    scores = {
        key: value for name in row.mean for key, value in ((name, row.mean[name]), (f"{name}_sd", row.spread[name]))
    }
    return record | row.swept | scores


def _table(rows: list[Row]) -> Table:
    names = [name for name in rows[0].mean if all(name in row.mean for row in rows)]
    if any(name.startswith("level") for name in names):  # the deepest level nearly repeats the top line
        names = names[:-2] if all(np.isclose(row.mean[names[-2]], row.mean["micro_f1"]) for row in rows) else names
    if all(np.isclose(row.mean["accuracy"], row.mean["micro_f1"], atol=5e-4) for row in rows):
        names.remove("micro_f1")
    cells = [
        [
            row.method,
            *(percent(row.mean[name]) + (f" ± {percent(row.spread[name])}" if row.runs > 1 else "") for name in names),
            *(str(row.runs), f"{row.training_seconds:.1f}", f"{row.characters_per_second / 1e6:.2f}"),
            f"{row.model_bytes / 1e6:.1f}",
            "best" if row.p_value is None else "<0.001" if row.p_value < 0.001 else f"{row.p_value:.3f}",
        ]
        for row in rows
    ]
    measures = [name.replace("_f1", "-F1").replace("_", " ") for name in names]
    header = ["method", *measures, "runs", "train s", "M chars/s", "MB", "p"]
    return Table(f"{rows[0].corpus}, {rows[0].test}", header, cells, footnote=_verdict(rows))


def _verdict(rows: list[Row]) -> str:
    if len(rows) < 2:
        return ""
    best = next(row for row in rows if row.p_value is None)
    close = [row.method for row in rows if row.p_value is not None and row.p_value >= _SIGNIFICANT]
    if close:
        return f"Any lead of {best.method} over {', '.join(close)} may be chance (paired t-test, p ≥ {_SIGNIFICANT})."
    return f"The lead of {best.method} is real (paired t-test, p < {_SIGNIFICANT})."
