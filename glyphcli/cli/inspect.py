"""Commands that look inside codes and models."""

from pathlib import Path
from typing import Annotated

import typer

from glyphcli.cli.command import ARTIFACTS, ModelArgument, Output, Workdir, check_report, emit_tables, form_of
from glyphcli.cli.prepare import Glyphs
from glyphcli.console import note
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import GlyphError, require
from glyphcli.outputs.guards import check_output

Decoder = Annotated[Path | None, typer.Option("--cae", help="An autoencoder; by default, the work folder's.")]


def neighbours(
    characters: Annotated[str, typer.Argument(help="One or more characters.")],
    cae: Annotated[
        Path | None,
        typer.Option("--cae", "--model", help="An autoencoder or a model, instead of the built-in codes."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="Neighbours of each.")] = 10,
    rare: Annotated[bool, typer.Option("--all", help="List rare characters too.")] = False,
    output: Output = None,
) -> None:
    """List the characters that look most like these.

    Example: glyph inspect neighbours 一ロ悔
    """
    from glyphcli.inspection.neighbours import neighbour_table

    require(characters, "Give at least one character.")
    check_report(output, [cae])
    emit_tables([neighbour_table(characters, cae, top, rare=rare)], form_of(None, output, "table", "markdown"), output)


def morph(
    characters: Annotated[list[str], typer.Argument(help="One character for a grid, or two to go between.")],
    cae: Decoder = None,
    axes: Annotated[tuple[int, int] | None, typer.Option(help="The grid's two code axes.")] = None,
    steps: Annotated[int, typer.Option(min=2, max=40, help="Images along a side.")] = 9,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Draw the glyphs around or between codes.

    Example: glyph inspect morph 悔海 -o morph.png
    """
    cae, output = _decoder(cae, workdir), output or workdir / "morph.png"
    form_of(None, output, "png")
    check_output(output, [cae], "picture")
    from glyphcli.inspection import decoding

    decoding.morph(cae, "".join(characters), axes, steps, output)
    note(f"Wrote {output}")


def reconstruct(
    characters: Annotated[str, typer.Argument(help="By default, a dozen from across the set.")] = "",
    cae: Decoder = None,
    glyphs: Glyphs = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Draw glyphs beside their reconstructions.

    Example: glyph inspect reconstruct 鬱あA -o reconstruct.png
    """
    cae, output = _decoder(cae, workdir), output or workdir / "reconstruct.png"
    form_of(None, output, "png")
    check_output(output, [cae, glyphs], "picture")
    require(len(characters) <= 100, "Give at most 100 characters.")
    from glyphcli.inspection import decoding

    decoding.reconstruct(cae, glyphs, characters, output)
    note(f"Wrote {output}")


def filters(
    model: ModelArgument,
    read_options: ReadOptions,
    data: Annotated[Path | None, typer.Option(help="Where to find phrases; by default, the model's corpus.")] = None,
    top: Annotated[int, typer.Option(min=1, help="Filters to list.")] = 20,
    output: Output = None,
) -> None:
    """Show what a character CNN's filters look for. With -o NAME.png, as a picture.

    Example: glyph inspect filters model.pt
    """
    from glyphcli.inspection.filters import inspect_filters

    form = form_of(None, output, "table", "markdown", "png")
    check_report(output, [model, data], "picture" if form == "png" else "text")
    found = inspect_filters(model, data, read_options, top)
    if output and form == "png":
        found.save_picture(output)
    else:
        check_output(output, [found.corpus])
        emit_tables(found.tables(), form, output)


def model(
    artifacts: Annotated[list[Path], typer.Argument(help="Artifacts of any kind.")],
    plot: Annotated[Path | None, typer.Option(help="PNG of their learning curves; -o NAME.png does the same.")] = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Describe artifacts, and plot their learning curves together.

    Example: glyph inspect model a.pt b.pt --plot curves.png
    """
    from glyphcli.artifacts import load_artifact
    from glyphcli.inspection.summary import describe, plot_curves

    form = form_of(None, output, "table", "markdown", "png")
    form_of(None, plot, "png")
    if form == "png":
        plot, output = output, None
    check_report(output, artifacts)
    check_output(plot, [*artifacts, output], "picture")
    loaded = {path: load_artifact(path) for path in artifacts}
    curves = {str(path): artifact.meta["curve"] for path, artifact in loaded.items() if artifact.meta.get("curve")}
    require(curves or not plot, "None of these has a learning curve; only networks do. Leave the picture out.")
    emit_tables([describe(*pair) for pair in loaded.items()], form, output)
    if curves and (plot or not output):
        plot = plot or workdir / "curves.png"
        plot_curves(curves, plot)
        note(f"Wrote {plot}")


def _decoder(cae: Path | None, workdir: Path) -> Path:
    from glyphcli.cli.workdir import newest

    found = cae or newest(workdir, "autoencoder")
    if found is None:
        raise GlyphError(
            "This picture needs a decoder, which the built-in codes lack. "
            f"There is none in {workdir}/. Make one with `glyph train-cae`, or name one with --cae."
        )
    if not cae:
        note(f"Using the autoencoder {found}.")
    return found
