"""The command that looks a corpus over before training, and new text after it."""

from pathlib import Path
from typing import Annotated

import typer

from glyphcli.cli.command import AsCorpus, CorpusArgument, Output, check_report, emit_tables, form_of
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import require


def check(
    corpus: CorpusArgument,
    read_options: ReadOptions,
    test: Annotated[Path | None, typer.Argument(help="A test file to compare it with.")] = None,
    model: Annotated[
        Path | None, typer.Option(help="Tell instead whether the text has drifted from this model's.")
    ] = None,
    as_corpus: AsCorpus = None,
    output: Output = None,
) -> None:
    """Show how a corpus was read, and what will hurt training.

    With --model, CORPUS is new text, and needs no labels.

    Example: glyph check corpus.tsv test.tsv
    """
    from glyphcli.artifacts import read_header
    from glyphcli.checks.report import check_corpus
    from glyphcli.corpus.files.loading import read_corpus, read_texts
    from glyphcli.kinds import MODEL_KINDS

    form = form_of(None, output, "table", "markdown")
    check_report(output, [corpus, test, model])
    require(not (model and test), "--model checks one file of new text. Leave the second out.")
    require(model or as_corpus is None, "--corpus and --no-corpus are for --model. Leave them out.")
    is_model = corpus.suffix in (".npz", ".pt") and (read_header(corpus) or {}).get("kind") in MODEL_KINDS
    require(not is_model, f"{corpus} is a model. To look for drift: glyph check {test or 'NEW'} --model {corpus}")
    if model:
        from glyphcli.checks.drift import check_drift
        from glyphcli.models.loading import load

        loaded = load(model)
        texts = read_texts(corpus, read_options, loaded.precedent, as_corpus)["text"]
        emit_tables(check_drift(loaded, texts, "standard input" if str(corpus) == "-" else str(corpus)), form, output)
        return
    rows = read_corpus(corpus, read_options)
    findings = check_corpus(rows, read_corpus(test, read_options, rows.precedent()) if test else None)
    emit_tables(findings, form, output)
