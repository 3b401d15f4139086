"""Every command at its usual size and at ten times that, through the CLI and from Python."""

import json
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from benchmarks import peers
from benchmarks.harness import Bench, Cost, glyph, python, show
from glyphcli.settings import BaselineMethod

CORPORA, TIMES = ("wikizh", "news"), (1, 10)
SAMPLE = Path(__file__).resolve().parent.parent / "samples/corpus.tsv"
# One character in so many is replaced in the added rows, so that the vocabulary grows as a real corpus's does.
NOISE = 50
READ = "import sys, glyphcli; corpus = glyphcli.read_corpus(sys.argv[1]);"
FIT = READ + "glyphcli.GlyphClassifier(fast={}).fit(corpus.texts, [row[0] for row in corpus.labels])"
PREDICT = READ + "glyphcli.load(sys.argv[2]).predict(corpus.texts)"

Commands = dict[str, Callable[[], Cost]]


def enlarged(source: Path, times: int, path: Path, *, all_new: bool = False) -> Path:
    """The rows, and then new ones spliced from the halves of two texts of one label, with some noise."""
    texts, labels = peers.read(source)
    by_label: dict[str, list[str]] = {}
    for text, label in zip(texts, labels, strict=True):
        by_label.setdefault(label, []).append(text)
    generator, everything = random.Random(0), "".join(texts)

    def spliced(text: str, label: str) -> str:
        other = generator.choice(by_label[label])
        characters = list(text[: len(text) // 2] + other[len(other) // 2 :])
        for place in range(generator.randrange(NOISE), len(characters), NOISE):
            characters[place] = generator.choice(everything)
        return "".join(characters)

    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("label\ttext\n")
        for copy in range(times):
            rows = zip(texts, labels, strict=True)
            file.writelines(f"{label}\t{spliced(text, label) if copy or all_new else text}\n" for text, label in rows)
    return path


def corpus_commands(data: Path, made: Path, usual: Path) -> Commands:
    """Training writes into `made`. All else reads the models in `usual`, so that only the input grows."""
    model, experiment = usual / "glyph.npz", made / "experiment.yaml"
    corpus = {"train": str(data), "test": str(data)}
    experiment.write_text(json.dumps({"corpora": [corpus], "methods": [{"method": "glyph", "fast": True}]}))
    # Passes are fixed, because by default a larger corpus gets fewer, which would hide a cost that grows too fast.
    once = ("--epochs", 1)
    title = ("--vectors", made / "vectors.npz")
    arguments = {
        "train": ("train", data, "-o", made / "glyph.npz"),
        "train --fast": ("train", data, "--fast", "-o", made / "fast.npz"),
        "train --network": ("train", data, "--network", "-o", made / "network.npz"),
        "train-clcnn, one pass": ("train-clcnn", data, *once, "-o", made / "clcnn.pt"),
        "train-vectors, one pass": ("train-vectors", data, *once, "-o", made / "vectors.npz"),
        "train-title, one pass": ("train-title", data, *title, *once, "-o", made / "title.pt"),
    }
    for method in get_args(BaselineMethod):
        passes = once if method in ("lda", "fasttext") else ()
        name = f"baseline {method}{', one pass' * bool(passes)}"
        arguments[name] = ("baseline", data, "--method", method, *passes, "-o", made / f"{method}.npz")
    arguments |= {
        "predict": ("predict", model, data),
        "predict, character CNN": ("predict", usual / "clcnn.pt", data),
        "predict, title model": ("predict", usual / "title.pt", data),
        "predict, char-svm": ("predict", usual / "char-svm.npz", data),
        "read": ("read", model, data),
        "eval --report html": ("eval", model, "--data", data, "--report", "html"),
        "compare, one run of --fast": ("compare", experiment, "--workdir", made),
        "check": ("check", data),
        "embed": ("embed", data, "-o", made / "embedded.npz"),
        "inspect filters": ("inspect", "filters", usual / "network.npz", "--data", data),
    }
    scripts = {
        "read_corpus": READ,
        "GlyphClassifier().fit": FIT.format(False),
        "GlyphClassifier(fast=True).fit": FIT.format(True),
        "load(...).predict": PREDICT,
    }
    commands: Commands = {name: lambda words=words: glyph(*words) for name, words in arguments.items()}
    return commands | {name: lambda code=code: python("-c", code, data, model) for name, code in scripts.items()}


def other_commands(made: Path, usual: Path, text: str, times: int) -> Commands:
    """Those that read no corpus. Their sizes are 1,000 characters to explain, and 2,000 to draw, × `times`."""
    glyphs, cae, characters = made / "glyphs.npz", made / "cae.pt", made / "characters.txt"
    characters.write_text("".join(map(chr, range(0x4E00, 0x4E00 + 2_000 * times))), "utf-8")
    arguments = {
        "explain": ("explain", usual / "glyph.npz", text[: 1_000 * times]),
        "render": ("render", "--font", "NotoSansCJK-Regular.ttc", "--chars", characters, "-o", glyphs),
        "train-cae, one pass": ("train-cae", "--glyphs", glyphs, "--epochs", 1, "-o", cae),
        "inspect neighbours": ("inspect", "neighbours", "一", "--cae", cae),
        "inspect morph": ("inspect", "morph", "一", "--cae", cae, "-o", made / "morph.png"),
        "inspect reconstruct": ("inspect", "reconstruct", "--cae", cae, "-o", made / "reconstruct.png"),
        "inspect model": ("inspect", "model", made / "network.npz", "--plot", made / "curve.png"),
    }
    return {name: lambda words=words: glyph(*words) for name, words in arguments.items()}


def measure(title: str, columns: dict[str, Commands]) -> None:
    rows = []
    for name in next(iter(columns.values())):
        rows.append([name, *(commands[name]() for commands in columns.values())])
        print(*rows[-1], sep=" | ", flush=True)
    show(title, ["", *columns], rows)


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.work) as scratch:
        for command in corpus_commands(SAMPLE, Path(scratch), Path(scratch)).values():
            command()  # untimed: numba compiles once, after installing
        folders = {(corpus, times): Path(scratch, f"{corpus}{times}") for corpus in CORPORA for times in TIMES}
        columns = {}
        for (corpus, times), folder in folders.items():
            folder.mkdir()
            data = enlarged(bench.file(f"{corpus}/train"), times, folder / "corpus.tsv")
            columns[f"{corpus} × {times}"] = corpus_commands(data, folder, folders[corpus, 1])
        measure("Scale, whole process", columns)
        text, usual = "".join(peers.read(bench.file("news/test"))[0]), folders["news", 1]
        columns = {f"× {times}": other_commands(folders["news", times], usual, text, times) for times in TIMES}
        measure("Commands that read no corpus", columns)
