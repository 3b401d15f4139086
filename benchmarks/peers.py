"""scikit-learn and fastText as a careful engineer would set them up. As a script, it trains one, for timing."""

import gzip
import sys
import tempfile
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

Predict = Callable[[list[str]], object]

_KATAKANA_AS_HIRAGANA = {point: point - 0x60 for point in range(ord("ァ"), ord("ヶ") + 1)}
_PLAIN_KANA = str.maketrans("ぁぃぅぇぉっゃゅょゎゕゖゐゑ", "あいうえおつやゆよわかけいえ")


def read(path: Path) -> tuple[list[str], list[str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="\n") as file:
        rows = [line.rstrip("\n").split("\t", 1) for line in file][1:]
    return [text for _, text in rows], [label for label, _ in rows]


def prepared(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def tidied(text: str) -> str:
    """The clean-up that someone who expects variant text writes first."""
    text = "".join(filter(str.isalnum, prepared(text)))
    text = _converter("t2s").convert(_converter("jp2t").convert(text))
    return text.translate(_KATAKANA_AS_HIRAGANA).translate(_PLAIN_KANA)


@cache
def _converter(name: str) -> Any:
    import opencc

    return opencc.OpenCC(name)


def tf_idf(prepare: Callable[[str], str]) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True, preprocessor=prepare)


def spaced(text: str) -> str:
    return " ".join(prepared(text))


def fit_fasttext(texts: list[str], labels: list[str], **settings: object) -> Any:
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        tags = ("__label__" + row.replace("|", " __label__") for row in labels)
        lines = (f"{tag} {spaced(text)}\n" for text, tag in zip(texts, tags, strict=True))
        (source := Path(folder, "train.txt")).write_text("".join(lines), encoding="utf-8")
        return fasttext.train_supervised(str(source), wordNgrams=3, dim=50, thread=2, verbose=0, **settings)


def train_svm(path: Path) -> Predict:
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    return make_pipeline(tf_idf(prepared), LinearSVC(C=1)).fit(*read(path)).predict


def train_fasttext(path: Path) -> Predict:
    model = fit_fasttext(*read(path), lr=1, epoch=25)
    return lambda texts: model.predict(list(map(spaced, texts)))


if __name__ == "__main__":
    {"svm": train_svm, "fasttext": train_fasttext}[sys.argv[1]](Path(sys.argv[2]))
