"""scikit-learn and fastText as their users would write them. As a script, it trains one, for timing."""

import gzip
import sys
import tempfile
import unicodedata
from collections.abc import Callable
from pathlib import Path

Predict = Callable[[list[str]], object]


def read(path: Path) -> tuple[list[str], list[str]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as file:
        rows = [line.rstrip("\n").split("\t", 1) for line in file][1:]
    return [text for _, text in rows], [label for label, _ in rows]


def prepared(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def train_svm(path: Path) -> Predict:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    features = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True, preprocessor=prepared)
    return make_pipeline(features, LinearSVC(C=1)).fit(*read(path)).predict


def train_fasttext(path: Path) -> Predict:
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        lines = (f"__label__{label} {' '.join(prepared(text))}\n" for text, label in zip(*read(path), strict=True))
        (source := Path(folder, "train.txt")).write_text("".join(lines), encoding="utf-8")
        model = fasttext.train_supervised(str(source), wordNgrams=3, dim=50, lr=1, epoch=25, thread=2, verbose=0)
    return lambda texts: model.predict([" ".join(prepared(text)) for text in texts])


if __name__ == "__main__":
    {"svm": train_svm, "fasttext": train_fasttext}[sys.argv[1]](Path(sys.argv[2]))
