"""Reading, answering, checking and learning from few labels, at their usual size and at ten times that."""

import json
import tempfile
from functools import partial
from pathlib import Path

from openpyxl import Workbook

from benchmarks import peers
from benchmarks.harness import Bench, glyph, python
from benchmarks.scale import READ, TIMES, Commands, enlarged, measure

SOURCES, FEW_ROWS = ("ndc/train", "news/test"), 300
LOAD = READ + "model = glyphcli.load(sys.argv[2]);"
SCRIPTS = {
    "model.edits": LOAD + "model.edits(corpus.texts)",
    "model.is_sure": LOAD + "model.is_sure(corpus.texts, 0.9)",
    "one text a call": LOAD + "[model.predict([text]) for text in corpus.texts]",
}


def in_other_forms(data: Path) -> dict[str, Path]:
    """The same rows as a workbook, as JSON Lines and as plain lines; and a few of them."""
    texts, labels = peers.read(data)
    rows, book = list(zip(labels, texts, strict=True)), Workbook(write_only=True)
    paths = {suffix: data.with_suffix(f".{suffix}") for suffix in ("xlsx", "jsonl", "txt", "few")}
    sheet = book.create_sheet()
    for row in [("label", "text"), *rows]:
        sheet.append(row)
    book.save(paths["xlsx"])
    lines = {
        "jsonl": (json.dumps({"label": label, "text": text}, ensure_ascii=False) for label, text in rows),
        "txt": texts,
        "few": ["label\ttext", *map("\t".join, rows[:: len(rows) // FEW_ROWS])],
    }
    for suffix, own in lines.items():
        paths[suffix].write_text("".join(f"{line}\n" for line in own), "utf-8")
    return paths


def commands(data: Path, usual: Path, *, with_encoder: bool) -> Commands:
    """All read the models in `usual`, so that only the input grows."""
    model, made, forms = usual / "source.npz", data.parent, in_other_forms(data)
    few, more = usual / "corpus.few", ("--unlabelled", forms["txt"])
    arguments = {
        "train": ("train", data, "-o", made / "other.npz"),
        "train, from JSON Lines": ("train", forms["jsonl"], "-o", made / "other.npz"),
        "train --unlabelled": ("train", few, *more, "-o", made / "other.npz"),
        "read --format jsonl": ("read", model, data, "--format", "jsonl"),
        "predict --precision": ("predict", model, data, "--precision", 0.9),
        "predict --keep-columns": ("predict", model, data, "--keep-columns"),
        "predict -o NAME.xlsx": ("predict", model, forms["xlsx"], "-o", made / "answered.xlsx"),
        "eval --precision": ("eval", model, "--data", data, "--precision", 0.9),
        "eval --stress": ("eval", model, "--data", data, "--stress"),
        "check": ("check", data),
        "check --model": ("check", data, "--model", model),
    }
    encoded = {
        "train --pretrained": ("train", data, "--pretrained", "small", "-o", made / "encoder.npz"),
        "predict, with the encoder": ("predict", usual / "encoder.npz", data),
        "train --distil": ("train", few, *more, "--pretrained", "small", "--distil", "-o", made / "other.npz"),
    }
    return (
        {name: partial(glyph, *words) for name, words in arguments.items()}
        | {name: partial(python, "-c", code, data, model) for name, code in SCRIPTS.items()}
        | {name: partial(glyph, *words) if with_encoder else str for name, words in encoded.items()}
    )


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        columns = {}
        for nth, source in enumerate(SOURCES):
            folders = {times: Path(scratch, f"{nth}-{times}") for times in TIMES}
            for times, folder in folders.items():
                folder.mkdir()
                data = enlarged(bench.file(source), times, folder / "corpus.tsv", all_new=True)
                # On articles, the encoder would take most of an hour.
                columns[f"{source} × {times}"] = commands(data, folders[1], with_encoder=source.startswith("ndc"))
            glyph("train", bench.file(source), "-o", folders[1] / "source.npz")
        measure("Workflows, whole process", columns)
