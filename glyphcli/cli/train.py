"""Commands that train a classifier."""

from pathlib import Path
from typing import Annotated

import typer

from glyphcli.cli.command import ARTIFACTS, Cae, CorpusArgument, Output, UnlabelledFiles, Workdir
from glyphcli.cli.prepare import Glyphs, UserDict, choose_cae
from glyphcli.console import note
from glyphcli.corpus.options import ReadOptions
from glyphcli.settings import BaselineSettings, ClcnnSettings, HybridSettings, RunOptions, TitleSettings


def train(
    corpus: CorpusArgument,
    settings: HybridSettings,
    read_options: ReadOptions,
    run: RunOptions,
    unlabelled: UnlabelledFiles = None,
    cae: Cae = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Train the recommended model.

    It reads through disguises, and classifies by character n-grams. It learns from rows with a blank label too.
    --pretrained adds a sentence encoder, and --network a CNN over glyph codes.

    Example: glyph train corpus.tsv -o model.npz
    """
    from glyphcli.cli.workdir import Step, artifact_name
    from glyphcli.corpus.files.loading import read_corpus
    from glyphcli.corpus.unlabelled import with_unlabelled
    from glyphcli.models.hybrid.train import train_hybrid

    more = unlabelled or []
    step = Step(output, workdir, [corpus, cae, *more, settings.encoder_folder])
    rows = with_unlabelled(read_corpus(corpus, read_options), more)
    if settings.has_network:
        run = step.with_checkpoints(run, rows.sha256, read_options, settings)
    artifact = train_hybrid(rows, settings, run, cae)
    step.save(artifact, artifact_name([corpus, *more], "glyph", settings, read_options, cae=cae))


def train_clcnn(
    corpus: CorpusArgument,
    settings: ClcnnSettings,
    read_options: ReadOptions,
    run: RunOptions,
    cae: Cae = None,
    glyphs: Glyphs = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Train the character CNN on glyph codes, with wildcards.

    CORPUS may be the .npz from `glyph embed`. --glyphs is for --embedding pca.

    Example: glyph train-clcnn corpus.tsv --wildcard 0.2
    """
    from glyphcli.cli.workdir import Step, artifact_name
    from glyphcli.corpus.files.formats import is_embedded
    from glyphcli.corpus.files.loading import read_corpus

    step = Step(output, workdir, [corpus, cae, glyphs])
    rows = read_corpus(corpus, read_options)
    if settings.embedding == "cae" and not is_embedded(corpus):
        cae = choose_cae(step, cae)
    if settings.embedding == "pca" and not glyphs:
        glyphs = step.previous("glyphs")
        note(f"Using the glyphs in {glyphs}." if glyphs else "Using the built-in glyphs: IPAex Gothic and DejaVu.")

    from glyphcli.models.clcnn import train as clcnn

    run = step.with_checkpoints(run, rows.sha256, read_options, settings)
    artifact = clcnn.train_clcnn(rows, settings, run, cae, glyphs)
    step.save(artifact, artifact_name([corpus], "clcnn", settings, read_options, cae=cae, glyphs=glyphs))


def train_title(
    corpus: CorpusArgument,
    settings: TitleSettings,
    read_options: ReadOptions,
    run: RunOptions,
    vectors: Annotated[Path | None, typer.Option(help="From `glyph train-vectors`, or a .vec or .bin file.")] = None,
    fine_tune: Annotated[Path | None, typer.Option(help="Start from this title model's words and filters.")] = None,
    user_dict: UserDict = None,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Train the word CNN for titles, from coarse labels to fine.

    Example: glyph train-title topics.tsv --fine-tune coarse.pt
    """
    from glyphcli.cli.workdir import Step, artifact_name
    from glyphcli.corpus.files.loading import read_corpus

    step = Step(output, workdir, [corpus, vectors, fine_tune, user_dict])
    rows = read_corpus(corpus, read_options)
    if not (vectors or fine_tune):
        vectors = step.previous("vectors")
        note(
            f"Using the vectors in {vectors}."
            if vectors
            else "No word vectors given: training them on the training rows."
        )

    from glyphcli.models.title import train as title

    run = step.with_checkpoints(run, rows.sha256, read_options, settings)
    inputs = {"vectors": vectors, "fine_tune": fine_tune, "user_dict": user_dict}
    artifact = title.train_title(rows, settings, run, **inputs)
    step.save(artifact, artifact_name([corpus], "title", settings, read_options, **inputs))


def baseline(
    corpus: CorpusArgument,
    settings: BaselineSettings,
    read_options: ReadOptions,
    output: Output = None,
    workdir: Workdir = ARTIFACTS,
) -> None:
    """Train a baseline from scikit-learn or fastText.

    Example: glyph baseline corpus.tsv --method char-svm
    """
    from glyphcli.cli.workdir import Step, artifact_name
    from glyphcli.corpus.files.loading import read_corpus
    from glyphcli.models.baselines.train import train_baseline

    step = Step(output, workdir, [corpus])
    artifact = train_baseline(read_corpus(corpus, read_options), settings)
    step.save(artifact, artifact_name([corpus], settings.method, settings, read_options))
