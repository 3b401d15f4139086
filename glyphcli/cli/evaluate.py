"""Commands that judge models."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from glyphcli.cli.command import (
    ARTIFACTS,
    ModelArgument,
    Output,
    Scheduler,
    UnlabelledFiles,
    Workdir,
    check_report,
    emit,
    form_of,
)
from glyphcli.console import note, printable
from glyphcli.corpus.options import SPLITTING, ReadOptions
from glyphcli.errors import require
from glyphcli.outputs.guards import check_output
from glyphcli.outputs.writing import is_stream
from glyphcli.settings import DecisionOptions, Measure

_FORM_HELP = "By default, what -o's extension says, or a table."


def eval_(
    read_options: ReadOptions,
    decision: DecisionOptions,
    models: Annotated[list[Path] | None, typer.Argument(help="By default, every model in the work folder.")] = None,
    data: Annotated[
        list[Path] | None, typer.Option(help="A corpus to score on, not the held-out rows. Repeatable.")
    ] = None,
    report: Annotated[Literal["table", "json", "markdown", "html", "csv"] | None, typer.Option(help=_FORM_HELP)] = None,
    per_class: Annotated[bool, typer.Option(help="Show a row for each class.")] = True,
    stress: Annotated[bool, typer.Option("--stress", help="Also score the rows in each kind of disguise.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="Seed of those disguises.")] = 0,
    fail_under: Annotated[
        float | None,
        typer.Option(min=0, max=100, help="Exit 1 if the --measure is below this: 0.85 or 85."),
    ] = None,
    measure: Annotated[
        Measure | None,
        typer.Option(help="What --fail-under checks. By default accuracy, or a multi-label model's micro-F1."),
    ] = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Score models side by side.

    Example: glyph eval model.npz --data test.tsv --report table
    """
    from glyphcli.cli.workdir import artifacts_in
    from glyphcli.evaluation import report as reports
    from glyphcli.evaluation.evaluate import evaluate_files
    from glyphcli.kinds import MODEL_KINDS

    form = form_of(report, output, "table", "json", "markdown", "html", "csv")
    require(fail_under is not None or not measure, "--measure is for --fail-under. Give both, or neither.")
    for flag, is_idle, cause in [
        ("--seed", seed and not stress, "there is no --stress"),
        ("--no-per-class", not per_class and form not in ("table", "markdown"), f"the report is {form}"),
    ]:
        if is_idle:
            note(f"{flag} does nothing here, because {cause}.")
    read_options.warn_of_idle(SPLITTING, "nothing is split")
    models = models or artifacts_in(workdir, *MODEL_KINDS)
    require(models, f"There is no model in {workdir}/. Train one with `glyph train corpus.tsv`, or name one.")
    check_report(output, [*models, *(data or ())])
    results = evaluate_files(models, data or (), read_options, decision)
    check_output(output, {Path(result.corpus.path) for result in results})
    if output or form in ("json", "csv") or not sys.stdout.isatty():  # a terminal shows the report's own footnote
        for sentence in reports.overlaps(results):
            note(sentence)
    if stress:
        from glyphcli.evaluation.stress import with_stress

        results = with_stress(results, seed)
    if form == "html":
        from glyphcli.inspection.html_report import as_html

        text = as_html(results)
    else:
        text = reports.render(results, form, per_class=per_class, styled=not output)
    failed = reports.failures(results, measure, fail_under or 0)
    # A failed check leaves no file, or Make would take the check as passed next time.
    emit(text, None if failed else output)
    for sentence in failed:
        print(printable(sentence), file=sys.stderr)
    if failed:
        raise typer.Exit(1)


def explain(
    model: ModelArgument,
    text: Annotated[str, typer.Argument(help="The text; - reads it from standard input.")],
    label: Annotated[str | None, typer.Option(help="Explain this label instead of the predicted one.")] = None,
    format_: Annotated[Literal["text", "json"] | None, typer.Option("--format", help="The output's form.")] = None,
    json_: Annotated[bool, typer.Option("--json", help="Short for --format json.")] = False,
    output: Output = None,
) -> None:
    """Show which characters speak for a label, and which against. With -o NAME.png, as a picture.

    Example: glyph explain model.npz '工アコンをつけて'
    """
    from glyphcli.corpus.files.loading import read_lines
    from glyphcli.inspection import explanation, explanation_view
    from glyphcli.models.loading import load

    form = form_of("json" if json_ else format_, output, "text", "json", "png")
    check_report(output, [model, Path(text) if text == "-" else None], "picture" if form == "png" else "text")
    if text == "-":
        text = "\n".join(line for lines in read_lines("-") for line in lines)
    result = explanation.explain(load(model), text, label)
    if form == "json":
        emit(result.as_json(), output)
    elif output and form == "png":
        explanation_view.save_picture(result, output)
    else:
        emit(explanation_view.as_terminal(result, styled=not output), output)


def compare(
    experiment: Annotated[Path, typer.Argument(help="An experiment's YAML file, or a corpus for a quick set.")],
    read_options: ReadOptions,
    report: Annotated[
        Literal["table", "markdown", "csv", "json"] | None, typer.Option("--report", "--format", help=_FORM_HELP)
    ] = None,
    unlabelled: UnlabelledFiles = None,
    pretrained: Annotated[str | None, typer.Option(help="Also try glyph with this encoder, such as small.")] = None,
    distil: Annotated[bool, typer.Option("--distil", help="Also try glyph with that encoder distilled.")] = False,
    data_dir: Annotated[Path | None, typer.Option(help="Where the file's paths start; by default, its folder.")] = None,
    plot: Annotated[
        Path | None, typer.Option(help="PNG of a sweep; by default, beside -o or in the work folder.")
    ] = None,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, help="Runs at once. Timings are fair only with 1.")] = 1,
    dask: Scheduler = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Compare methods over corpora, seeds and folds.

    Finished runs are kept in the work folder, so an interrupted comparison goes on where it stopped.

    Example: glyph compare corpus.tsv
    """
    from glyphcli.experiments import plan, running, summary

    form = form_of(report, output, "table", "markdown", "csv", "json")
    form_of(None, plot, "png")
    more_methods = plan.few_label_methods(unlabelled or [], pretrained, distil=distil)
    planned = plan.load_experiment(experiment, data_dir, read_options, more_methods)
    if plot and not planned.has_sweep:
        note("--plot does nothing here, because no option has a list of values.")
    beside = output and str(output) != "-" and not is_stream(output) and output.with_suffix(".png")
    plot = plot or beside or workdir / f"{experiment.stem}.png"
    for path in (output, workdir / "runs" / "run"):
        check_output(path, [experiment, *planned.files])
    check_output(plot if planned.has_sweep else None, [experiment, *planned.files, output], "picture")
    rows = summary.summarise(running.run_all(planned, workdir / "runs", jobs, dask))
    emit(summary.render(rows, form, styled=not output), output)
    if planned.has_sweep:
        from glyphcli.experiments.sweep import plot_sweep

        plot_sweep(rows, plot)
        note(f"Wrote {plot}")
