"""The commands that take new text: to label it, and to read it as it was meant."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from glyphcli.cli.command import AsCorpus, ModelArgument, Output, Scheduler, check_report, emit, form_of
from glyphcli.console import note, printable_lines
from glyphcli.corpus.options import SPLITTING, ReadOptions
from glyphcli.errors import require
from glyphcli.outputs.guards import Sort
from glyphcli.settings import DecisionOptions


def predict(
    model: ModelArgument,
    decision: DecisionOptions,
    read_options: ReadOptions,
    file: Annotated[Path, typer.Argument(help="Text, a line a document; a corpus; or Parquet partitions.")] = Path("-"),
    format_: Annotated[
        Literal["tsv", "jsonl", "csv"] | None,
        typer.Option("--format", help="csv is for spreadsheets. By default, what -o's extension says, or tsv."),
    ] = None,
    keep_columns: Annotated[
        bool, typer.Option("--keep-columns", help="Give the table back with answers added, as -o NAME.xlsx does.")
    ] = False,
    corpus: AsCorpus = None,
    dask: Scheduler = None,
    output: Output = None,
) -> None:
    """Label texts: one row out for each row in.

    With -o NAME.xlsx, a workbook comes back whole, with columns for the label, its score, the runner-up, and
    whether a person should look.

    Example: echo 明日は晴れるでしょう | glyph predict model.npz
    """
    from glyphcli.models.loading import load
    from glyphcli.prediction import partitions, rows

    form = form_of(format_, output, "tsv", "jsonl", "csv", "xlsx", "parquet")
    if keep_columns and not (format_ or (output and output.suffix)):
        form = next((own for own in ("csv", "jsonl") if f".{own}" in file.name.lower()), form)
    keep_columns |= form in ("xlsx", "parquet")
    require(not (keep_columns and dask), "--dask writes only labels, and keeps no columns. Leave one of them out.")
    _check("predict", model, file, read_options, output, "workbook" if form == "xlsx" else "text")
    job = rows.Job(load(model), read_options, decision, form)
    job.model.announce(decision)
    if keep_columns:
        from glyphcli.prediction.sheets.handing_back import handed_back

        chunks = handed_back(job, file, output, as_corpus=corpus)
        emit((printable_lines(str(chunk)) for chunk in chunks) if _is_terminal(output) else chunks, output)
        if output and str(output) != "-":
            note(f"Wrote {output}")
    else:
        emit(partitions.predict_partitions(job, file, dask) if dask else job.lines(file, as_corpus=corpus), output)


def read(
    model: ModelArgument,
    read_options: ReadOptions,
    file: Annotated[Path, typer.Argument(help="Text, a line a document; or a corpus.")] = Path("-"),
    format_: Annotated[
        Literal["text", "jsonl"] | None,
        typer.Option("--format", help="jsonl also lists the edits. By default, what -o's extension says, or text."),
    ] = None,
    corpus: AsCorpus = None,
    output: Output = None,
) -> None:
    """Undo disguises in texts.

    Each comes out as it was probably meant, in the training text's spelling.

    Example: echo サ一バ一の工ラ一 | glyph read model.npz
    """
    from glyphcli.models.loading import load
    from glyphcli.prediction.readings import reading_lines

    form = form_of(format_, output, "text", "jsonl")
    _check("read", model, file, read_options, output)
    to_terminal = _is_terminal(output)
    emit(reading_lines(load(model), file, read_options, form, as_corpus=corpus, to_terminal=to_terminal), output)


def _check(
    command: str, model: Path, file: Path, read_options: ReadOptions, output: Path | None, sort: Sort = "text"
) -> None:
    unread = (*SPLITTING, "label_separator", "level_separator", "exact_labels", "blank_is_none")
    read_options.warn_of_idle(unread, f"{command} reads only texts and ids")
    require(
        str(file) == "-" or os.path.lexists(file),
        f"Cannot read {file}: No such file or directory. Check the path, or pipe a text in: "
        f"echo TEXT | glyph {command} {model}",
    )
    check_report(output, [model, file], sort)


def _is_terminal(output: Path | None) -> bool:
    return sys.stdout.isatty() and str(output or "-") == "-"
