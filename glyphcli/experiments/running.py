"""Running an experiment through joblib. A finished run is kept under a hash of its data and settings."""

import json
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from glyphcli import __version__
from glyphcli.artifacts import Artifact, load_artifact, read_header
from glyphcli.cluster import dask_client
from glyphcli.console import note, progress, silenced
from glyphcli.corpus.copies import fingerprints, has_copy, with_families
from glyphcli.corpus.corpus import Corpus
from glyphcli.corpus.files.loading import read_corpus
from glyphcli.corpus.options import Precedent, ReadOptions
from glyphcli.corpus.split import even_folds
from glyphcli.corpus.unlabelled import apart_from, with_unlabelled
from glyphcli.digests import file_digest, value_digest
from glyphcli.errors import require
from glyphcli.evaluation import metrics
from glyphcli.evaluation.evaluate import evaluate
from glyphcli.experiments.plan import Experiment, Run
from glyphcli.glyphs.images import load_glyphs
from glyphcli.models.loading import model_of
from glyphcli.outputs.writing import write_text
from glyphcli.settings import AutoencoderSettings, RunOptions

Result = dict[str, Any]
# Texts repeat between files by chance; more of a fold than this means the vectors were made from it.
_MOST_OVERLAP = 0.05
# A Dask worker may have several threads, whose runs would share liblinear's one generator, and the clock.
_one_at_a_time = threading.Lock()


def run_all(experiment: Experiment, store: Path, jobs: int, scheduler: str | None) -> list[tuple[Run, Result]]:
    digest = cache(file_digest)
    paths = [store.resolve() / f"{_key(run, digest)}.json" for run in experiment.runs]
    pending = {path: run for path, run in zip(paths, experiment.runs, strict=True) if not path.exists()}
    pending = dict(sorted(pending.items(), key=lambda item: -item[1].method.needs))
    note(f"{len(paths)} runs, {len(paths) - len(pending)} of them already done.")
    with ExitStack() as stack:
        if scheduler and pending:
            stack.enter_context(dask_client(scheduler))
            stack.enter_context(joblib.parallel_config(backend="dask"))
        report = stack.enter_context(progress("Runs", len(pending)))
        parallel = joblib.Parallel(-1 if scheduler and pending else jobs, return_as="generator_unordered", batch_size=1)
        for done, name in enumerate(parallel(joblib.delayed(_execute)(run, path) for path, run in pending.items()), 1):
            report(done, name)
    return [(run, json.loads(path.read_bytes())) for run, path in zip(experiment.runs, paths, strict=True)]


def _key(run: Run, digest: Callable[[Path], str]) -> str:
    data, method = run.data, run.method
    files = [digest(path) for path in (data.train, *data.tests)]
    inputs = list(method.inputs), list(map(digest, method.files))
    folds = None if data.tests else (data.folds, run.fold)
    return _hash(files, folds, data.read_options, method.settings, method.decision, method.autoencoder, inputs)


def _hash(*values: object) -> str:
    return value_digest((__version__, values))[:24]


def _execute(run: Run, path: Path) -> str:
    # scikit-learn would hand its own jobs to Dask, where they would wait behind this one. In a worker process,
    # notes would come as warnings.
    with (
        _one_at_a_time,
        silenced(),
        joblib.parallel_config(backend="sequential"),
        warnings.catch_warnings(action="ignore"),
    ):
        corpus = read_corpus(run.data.train, run.data.read_options)
        corpus = with_unlabelled(corpus, run.method.unlabelled)
        if run.fold is None:
            splitless = replace(run.data.read_options, group_column=None, time_column=None)
            tests = [read_corpus(test, splitless, corpus.precedent()) for test in run.data.tests]
        else:
            testing = even_folds(corpus := with_families(corpus), run.data.folds, seed=0)[run.fold]
            corpus, tests = corpus.take(np.flatnonzero(~testing)), [corpus.take(np.flatnonzero(testing))]
        for test in tests if run.method.kind.learns_from_unlabelled else ():
            corpus = replace(corpus, unlabelled=apart_from(corpus.unlabelled, test))
        train = _trainer(run, path.parent, tests)
        started = time.perf_counter()
        artifact = train(corpus)
        seconds = time.perf_counter() - started
        result = {"seconds": seconds, "bytes": _size(artifact), "tests": _test(artifact, tests, run)}
    write_text(path, json.dumps(result))
    return f"{run.method.label} on {run.data.name}"


def _trainer(run: Run, store: Path, tests: list[Corpus]) -> Callable[[Corpus], Artifact]:
    """Imports and earlier steps are done here, outside the training time."""
    method = run.method
    for library in method.settings.libraries:
        with suppress(ImportError):  # of an extra, which the trainer explains
            import_module(library)
    train = partial(method.kind.load_trainer(), settings=method.settings, run=RunOptions())
    inputs = {key.replace("-", "_"): path for key, path in method.inputs.items()}
    fold = tests[0].texts if run.fold is not None else []
    if method.autoencoder:
        inputs["cae"] = _autoencoder(method.autoencoder, inputs.pop("glyphs", None), store)
    if "vectors" in inputs:
        _check_unseen(inputs["vectors"], fingerprints(fold), run)
    if source := inputs.pop("fine_tune", None):
        coarse = read_corpus(source, ReadOptions(), Precedent(run.data.read_options))
        kept = np.flatnonzero(~has_copy(coarse.texts, fold))
        key = _hash(kept.tolist(), coarse.options, method.settings, list(map(file_digest, method.inputs.values())))
        inputs = {"fine_tune": _kept(store / f"{key}.pt", partial(train, coarse.take(kept), **inputs))}
    return partial(train, **inputs)


def _autoencoder(settings: AutoencoderSettings, glyphs: Path | None, store: Path) -> Path:
    from glyphcli.nn.autoencoder import train_autoencoder

    images = load_glyphs(glyphs)
    path = store / f"{_hash(images.digest(), settings)}.pt"
    return _kept(path, partial(train_autoencoder, images, settings, RunOptions()))


def _check_unseen(vectors: Path, fold: np.ndarray, run: Run) -> None:
    if len(fold) and read_header(vectors):
        require(
            np.isin(fold, load_artifact(vectors, "vectors").arrays["seen"]).mean() <= _MOST_OVERLAP,
            f"{vectors} was fitted on the rows of {run.data.name}, which the folds test on. "
            "Make it from other text, or leave 'vectors' out to fit them inside each fold.",
        )


def _kept(path: Path, make: Callable[[], Artifact]) -> Path:
    if not path.exists():
        make().save(path)
    return path


def _size(artifact: Artifact) -> int:
    with tempfile.TemporaryDirectory(prefix="glyph-") as folder:
        artifact.save(path := Path(folder, "model"))
        return path.stat().st_size


def _test(artifact: Artifact, tests: list[Corpus], run: Run) -> list[Result]:
    model = model_of(artifact)
    model.predict_proba(["あ" * 100_000])  # loads the kernels, which is no part of the speed
    results = []
    for corpus in tests:
        started = time.perf_counter()
        evaluation = evaluate(model, corpus, run.method.decision, run.method.label, corpus.name)
        seconds = time.perf_counter() - started
        scores = asdict(evaluation.scores)
        del scores["classes"]
        by_row = metrics.row_f1(corpus.labels, evaluation.decided, model.tree).round(3).tolist()
        results.append(scores | {"characters_per_second": sum(map(len, corpus.texts)) / seconds, "by_row": by_row})
    return results
