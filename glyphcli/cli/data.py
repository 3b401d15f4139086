"""The command that looks a corpus over before training."""

from pathlib import Path
from typing import Annotated

import typer

from glyphcli.cli.command import CorpusArgument, Output, emit_tables, form_of
from glyphcli.corpus.options import ReadOptions
from glyphcli.outputs.guards import check_output


def check(
    corpus: CorpusArgument,
    read_options: ReadOptions,
    test: Annotated[Path | None, typer.Argument(help="A test file to compare it with.")] = None,
    output: Output = None,
) -> None:
    """Show how a corpus was read, and what will hurt training.

    Example: glyph check corpus.tsv test.tsv
    """
    from glyphcli.checks.report import check_corpus
    from glyphcli.corpus.files.loading import read_corpus

    form = form_of(None, output, "table", "markdown")
    check_output(output, [corpus, test])
    rows = read_corpus(corpus, read_options)
    findings = check_corpus(rows, read_corpus(test, read_options, rows.precedent()) if test else None)
    emit_tables(findings, form, output)
