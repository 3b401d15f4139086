"""`glyph compare`, and the two jobs that run on Dask."""

import csv
import io
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import CORPUS, ROOT, SAMPLES, TOPICS, glyph, read_rows, refused, write_rows
from distributed import LocalCluster
from PIL import Image

from glyphcli.artifacts import read_header
from glyphcli.corpus.options import ReadOptions
from glyphcli.experiments import plan

EXPERIMENT = """
corpora:
  - {name: topics, train: corpus.tsv, folds: 3}
seeds: [0, 1]
methods:
  - {method: glyph, fast: true, name: "=ours"}
  - {method: char-tfidf, top: [10, 300]}
"""


@pytest.fixture
def experiment():
    write_rows("corpus.tsv", read_rows(CORPUS))
    Path("experiment.yaml").write_text(EXPERIMENT)
    return "experiment.yaml"


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster.scheduler_address


def test_a_table_with_spread_a_paired_test_and_a_plot(experiment):
    ours, tiny, _ = rows = glyph("compare", experiment, "--report", "json").json
    assert [row["method"] for row in rows] == ["=ours", "char-tfidf top=10", "char-tfidf top=300"]
    assert ours["runs"] == 6 and ours["accuracy_sd"] > 0 and ours["model_bytes"] > 1e6
    assert ours["p_value"] is None and tiny["p_value"] < 1e-6 and tiny["accuracy"] < 0.6
    assert Image.open("artifacts/experiment.png").width > 500
    assert "The lead of =ours is real" in glyph("compare", experiment).out
    assert "| char-tfidf top=10 |" in glyph("compare", experiment, "--report", "markdown").out
    assert next(csv.DictReader(io.StringIO(glyph("compare", experiment, "--report", "csv").out)))["method"] == "'=ours"


def test_finished_runs_are_kept_until_the_data_changes(experiment):
    Path(experiment).write_text("corpora: corpus.tsv\nmethods: char-svm\n")
    first = glyph("compare", experiment, "--report", "json")
    assert glyph("compare", experiment, "--report", "json").out == first.out
    next(Path("artifacts/runs").glob("*.json")).unlink()
    assert "5 runs, 4 of them already done" in glyph("compare", experiment).err
    write_rows("corpus.tsv", read_rows(CORPUS)[1:])
    assert "5 runs, 0 of them already done" in glyph("compare", experiment).err


@pytest.mark.parametrize(
    ("wrong", "right", "cause"),
    [
        ("seeds", "seds", "Did you mean 'seeds'"),
        ("folds", "fold", "Did you mean 'folds'"),
        ("fast", "fsat", "Did you mean 'fast'"),
        ("char-tfidf", "char-tfid", "Did you mean 'char-tfidf'"),
        ("10,", "0,", "--top must be at least 1"),
        ("corpus.tsv", "gone.tsv", "There is no file gone.tsv"),
        ("[0, 1]", "[0, 1", "not valid YAML"),
    ],
)
def test_mistakes_are_caught_before_training(experiment, wrong, right, cause):
    Path(experiment).write_text(EXPERIMENT.replace(wrong, right))
    assert cause in refused("compare", experiment)


@pytest.mark.parametrize("name", ["No", "on", "007", "1.10", "1:30", "2024-01-02"])
def test_yaml_values_reach_options_as_typed(name):
    write_rows("odd.tsv", read_rows(CORPUS)[::12], (name, "text"))
    Path("run.yaml").write_text(f"label-column: {name}\nid-column: null\nquiet: no\ntop: 50\n")
    assert glyph("baseline", "odd.tsv", "--config", "run.yaml", "-o", "model.npz").err
    assert read_header(Path("model.npz"))["settings"]["top"] == 50
    Path("odd.yaml").write_text(
        f"corpora: [{{name: {name}, train: odd.tsv, test: odd.tsv, label-column: {name}, level-separator: null}}]\n"
        "methods: char-svm\n"
    )
    assert glyph("compare", "odd.yaml", "--report", "json").json[0]["corpus"] == name


def test_swept_values_are_numbers_and_switches(experiment):
    corpora = "corpora: [{train: corpus.tsv, test: corpus.tsv}]\n"
    Path(experiment).write_text(corpora + "methods: [{method: char-svm, top: [50], c: [1, 1e-2, null]}]")
    rows = glyph("compare", experiment, "--report", "json").json
    assert [(row["top"], row["c"]) for row in rows] == [(50, 1), (50, 0.01), (50, None)]
    assert rows[0]["method"] == "char-svm top=50 c=1"
    Path(experiment).write_text(corpora + "methods: [{method: glyph, fast: [yes, No], lookalikes: false}]")
    methods = [run.method for run in plan.load_experiment(Path(experiment), None, ReadOptions()).runs]
    assert [(each.swept["fast"], each.settings.lookalikes) for each in methods] == [(True, False), (False, False)]


def test_fine_tuning_from_a_corpus_and_vectors_that_leak():
    Path("titles.yaml").write_text(
        f"corpora: [{{train: {TOPICS}, folds: 2}}]\n"
        f"methods: [{{method: title, epochs: 2, fine-tune: {SAMPLES / 'topics-coarse.tsv'}}}]\n"
    )
    assert glyph("compare", "titles.yaml", "--report", "json").json[0]["level_1_micro_f1"] > 0.2
    coarse = [read_header(path)["origin"]["training_rows"] for path in Path("artifacts/runs").glob("*.pt")]
    assert sorted(coarse) == [239, 240]  # one coarse row is a near copy of a fine one
    glyph("train-vectors", TOPICS, "--dim", 8, "--epochs", 1, "-o", "vectors.npz")
    Path("titles.yaml").write_text(f"corpora: {TOPICS}\nmethods: [{{method: title, vectors: vectors.npz}}]\n")
    assert "which the folds test on" in refused("compare", "titles.yaml")


def test_a_corpus_alone_runs_the_quick_set():
    rows = glyph("compare", write_rows("small.tsv", read_rows(CORPUS)[:90]), "--report", "json").json
    assert {"glyph", "char-svm", "fasttext"} <= {row["method"] for row in rows}


@pytest.mark.parametrize("path", sorted((ROOT / "experiments").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_shipped_experiments_are_valid(path, monkeypatch):
    monkeypatch.setattr(Path, "exists", lambda _: True)
    assert len(plan.load_experiment(path, None, ReadOptions()).runs) >= 4


def test_compare_on_dask_equals_one_process(experiment, scheduler):
    results = [
        glyph("compare", experiment, "--report", "json", *options).json
        for options in (["--workdir", "alone"], ["--workdir", "cluster", "--dask", scheduler])
    ]
    alone, on_dask = (
        [(row["method"], row["accuracy"], row["macro_f1"], row["p_value"]) for row in rows] for rows in results
    )
    assert alone == on_dask


def test_partitions_on_dask_equal_one_process(trained, scheduler):
    texts = [text for _, text in read_rows(CORPUS)]
    Path("parts").mkdir()
    for part in range(12):
        rows = range(40 * part, 40 * part + 40)
        pq.write_table(pa.table({"id": list(rows), "text": [texts[row] for row in rows]}), f"parts/part.{part}.parquet")
    alone = glyph("predict", trained("glyph"), "parts").out
    assert [line.split("\t")[0] for line in alone.splitlines()] == list(map(str, range(480)))
    assert glyph("predict", trained("glyph"), "parts", "--dask", scheduler).out == alone
