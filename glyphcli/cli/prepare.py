"""Commands that make a classifier's inputs: glyph images, codes, an embedded corpus, word vectors."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from glyphcli.cli.command import ARTIFACTS, AsCorpus, Cae, CorpusArgument, Output, Workdir, form_of
from glyphcli.console import note
from glyphcli.corpus.options import ReadOptions
from glyphcli.errors import require
from glyphcli.outputs.guards import check_output
from glyphcli.settings import AutoencoderSettings, RunOptions, VectorSettings

if TYPE_CHECKING:
    from glyphcli.cli.workdir import Step

Glyphs = Annotated[Path | None, typer.Option(help="Images from `glyph render`.")]
UserDict = Annotated[Path | None, typer.Option(help="MeCab user dictionary: a word a line, CSV, or compiled .dic.")]


def render(
    read_options: ReadOptions,
    font: Annotated[
        list[str] | None,
        typer.Option(help="A font's path or name, with #N for a face. Repeat it for fallbacks."),
    ] = None,
    chars: Annotated[
        list[str] | None,
        typer.Option(help="jis (the default), gb2312, big5, ksx1001, ascii, all, or a file's own. Repeatable."),
    ] = None,
    sheet: Annotated[Path | None, typer.Option(help="Also write a PNG contact sheet.")] = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Draw characters as 36×36 images.

    Example: glyph render --font ipaexg.ttf --sheet glyphs.png
    """
    from glyphcli.cli.workdir import Step, artifact_name
    from glyphcli.glyphs import fonts, images

    faces = fonts.built_in_chain() if output and not font else fonts.font_chain(font or ())
    sets = chars or ["jis"]
    inputs = [*(face.path for face in faces), *map(Path, sets)]
    step = Step(output, workdir, inputs)
    if sheet:
        form_of(None, sheet, "png")
        check_output(sheet, [*inputs, output], "picture")
    glyphs, missing = images.render_sets(sets, faces, read_options)
    require(len(glyphs.images), "The fonts have none of these characters. Add another --font.")
    note(f"Drew {len(glyphs.images):,} characters with {', '.join(glyphs.fonts)}.")
    if not chars:
        note("That is the Japanese set. For Chinese or Korean, give --chars gb2312, big5, ksx1001 or all.")
    if missing:
        examples = " ".join(f"U+{point:04X} ({chr(point)})" for point in missing[:8])
        note(f"{len(missing):,} are missing from the fonts and were left out, such as {examples}. Add a --font.")
    if sheet:
        glyphs.save_sheet(sheet)
    artifact = glyphs.to_artifact()
    artifact.meta["origin"] = {"path": ", ".join(str(path.resolve()) for path in inputs if path.exists())}
    step.save(artifact, artifact_name([*glyphs.fonts, *(chars or ())], "glyphs"))


def train_cae(
    settings: AutoencoderSettings,
    run: RunOptions,
    glyphs: Glyphs = None,
    table: Annotated[Path | None, typer.Option(help="Also write the code table alone, as a small .npz.")] = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Train the autoencoder that turns glyph images into codes.

    Example: glyph train-cae --dim 64
    """
    from glyphcli.cli.workdir import Step, artifact_name
    from glyphcli.glyphs.codes import table_alone
    from glyphcli.glyphs.images import load_glyphs
    from glyphcli.nn.autoencoder import train_autoencoder

    step = Step(output, workdir, [glyphs])
    if table:
        check_output(table, [glyphs, output], "artifact")
    glyphs = glyphs or step.previous("glyphs")
    note(f"Using the glyphs in {glyphs}." if glyphs else "Using the built-in glyphs: the JIS set in IPAex Gothic.")
    images = load_glyphs(glyphs)
    artifact = train_autoencoder(images, settings, step.with_checkpoints(run, images.digest(), settings))
    artifact.meta["origin"] = {"path": str(glyphs.resolve()) if glyphs else ""}
    ours, pca = artifact.meta["squared_error"], artifact.meta["pca_squared_error"]
    note(f"Squared error a pixel: {ours:.4f}; PCA of the same size has {pca:.4f}.")
    source = glyphs.name.replace(".glyphs", "") if glyphs else "built-in"
    step.save(artifact, artifact_name([source], "cae", settings))
    if table:
        table_alone(artifact).save(table)


def embed(
    corpus: CorpusArgument,
    read_options: ReadOptions,
    cae: Cae = None,
    normalize: Annotated[Literal["nfkc", "none"], typer.Option(help="Unicode normalisation.")] = "nfkc",
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Write a corpus as character indices and a code table.

    Example: glyph embed corpus.tsv -o corpus.npz
    """
    from glyphcli.cli.workdir import Step, artifact_name
    from glyphcli.corpus.files.loading import read_corpus
    from glyphcli.glyphs import embedded
    from glyphcli.glyphs.codes import load_codes

    step = Step(output, workdir, [corpus, cae])
    rows, cae = read_corpus(corpus, read_options), choose_cae(step, cae)
    name = artifact_name(
        [corpus], "embedded" if normalize == "nfkc" else "embedded.normalize-none", read_options, cae=cae
    )
    step.save(embedded.embed(rows, load_codes(cae), normalize), name)


def train_vectors(
    files: Annotated[list[Path], typer.Argument(help="Plain text, a passage a line, or corpora.")],
    settings: VectorSettings,
    read_options: ReadOptions,
    user_dict: UserDict = None,
    corpus: AsCorpus = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Train fastText word vectors.

    Past 200,000 words, they repeat exactly only with --threads 1.

    Example: glyph train-vectors wiki.txt.gz corpus.tsv
    """
    from glyphcli.cli.workdir import Step, artifact_name
    from glyphcli.words import skipgram

    step = Step(output, workdir, [*files, user_dict])
    artifact = skipgram.train_vectors(files, read_options, settings, user_dict, corpus)
    step.save(artifact, artifact_name(files, "vectors", settings, read_options, user_dict=user_dict))


def choose_cae(step: "Step", cae: Path | None) -> Path | None:
    """The named autoencoder, else the work folder's, else None for the built-in codes; and say which."""
    if cae:
        return cae
    cae, glyphs = step.previous("autoencoder"), step.previous("glyphs")
    note(f"Using the codes in {cae}." if cae else "Using the built-in codes.")
    if glyphs and (cae is None or glyphs.stat().st_mtime_ns > cae.stat().st_mtime_ns):
        workdir = "" if step.workdir == ARTIFACTS else f" --workdir {step.workdir}"
        note(
            f"The rendered glyphs are unused. To learn codes from them, run: glyph train-cae --glyphs {glyphs}{workdir}"
        )
    return cae
