"""Choosing how a table is handed back: in its own form, whole, or else with its cells as text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from glyphcli.console import note
from glyphcli.corpus.files.loading import open_input
from glyphcli.corpus.files.rows import Rows
from glyphcli.errors import require
from glyphcli.prediction.rows import Job
from glyphcli.prediction.sheets import as_text
from glyphcli.prediction.sheets.answers import NAMES, Answered, answered_rows, unused_names


def handed_back(job: Job, path: Path, output: Path | None, *, as_corpus: bool | None) -> Iterator[str | bytes]:
    with open_input(path, job.read_options, job.model.precedent) as opened:
        rows, source = opened.whole_rows(as_corpus), opened.source
        grid, columns = rows.grid, rows.columns
        names, answers = unused_names(NAMES, columns.names), answered_rows(job, rows)
        if names != list(NAMES):
            note(f"{grid.name} has answers already. They stay, and the new columns are {', '.join(names)}.")
        if not columns.has_names and job.format != "jsonl":
            note(f"{grid.name} has no header. The new columns are {', '.join(names)}.")
        if job.format == grid.kind == "xlsx":
            from glyphcli.prediction.sheets.workbook import with_columns

            assert source and output
            by_row = {number: answer for number, _, answer in answers}
            yield with_columns(source.file, grid, output, {columns.header.number: names} | by_row)
        elif job.format == grid.kind == "jsonl":
            assert source
            by_row = {number: answer for number, _, answer in answers}
            yield from as_text.json_lines_with(source.lines(), names, by_row)
        elif job.format == "parquet":
            from glyphcli.prediction.sheets.parquet import with_columns as parquet_with_columns

            require(source and grid.kind == "parquet", f"{output}: only one Parquet file is handed back as Parquet.")
            assert source
            rows.reads_all_columns = False
            yield from parquet_with_columns(source.file, names, answers)
        else:
            yield from _as_values(job.format, rows, names, answers, output)
        opened.layout(rows)


def _as_values(
    form: str, rows: Rows, names: list[str], answers: Iterable[Answered], output: Path | None
) -> Iterable[str | bytes]:
    """A new table, of the old one's cells as text and the columns so named."""
    grid, columns = rows.grid, rows.columns
    if not grid.delimiter and grid.kind != "lines":
        note(f"Only the values of {grid.name} ({grid.format}) are carried over, and as text.")
    header = [*columns.names, *names] if columns.has_names else None
    if form == "xlsx":
        from glyphcli.prediction.sheets.workbook import new_workbook

        assert output
        return [new_workbook(header, answers, output)]
    if form == "jsonl":
        return as_text.json_lines(unused_names(columns.named(range(len(columns.names)))) + names, answers)
    return as_text.delimited(header, answers, form, grid)
