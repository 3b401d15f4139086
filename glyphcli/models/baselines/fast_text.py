"""The real supervised fastText. It repeats exactly only on one thread."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import fasttext
import numpy as np

from glyphcli.artifacts import Arrays
from glyphcli.errors import GlyphError, require
from glyphcli.models.baselines import IMPOSSIBLE
from glyphcli.settings import BaselineSettings
from glyphcli.threads import thread_count
from glyphcli.words.tokenizer import Tokenizer

WINDOW = 256
# Upper case, which no tokenizer's output has under NFKC, and unlike any real word.
_LABEL = "__GLYPH_LABEL__"
_DIM, _FEWEST_BUCKETS = 50, 200_000


def fit(texts: list[str], targets: np.ndarray, multi_label: bool, settings: BaselineSettings) -> Arrays:
    require(not settings.balanced, "fastText has no class weights. Leave out --class-weight.")
    lines = _lines(texts, settings)
    with tempfile.TemporaryDirectory(prefix="glyph-") as folder:
        source, saved = Path(folder, "train.txt"), Path(folder, "model.bin")
        with source.open("w", encoding="utf-8", newline="\n") as file:
            # fastText reads in file order, so rows sorted by label would ruin it.
            for row in np.random.default_rng(settings.seed).permutation(len(lines)):
                # fastText skips a line with no label, so having none is one more class.
                labels = np.flatnonzero(targets[row]).tolist() or [targets.shape[1]]
                print(*(f"{_LABEL}{label}" for label in labels), lines[row], file=file)
        try:
            model = fasttext.train_supervised(
                str(source),
                label=_LABEL,
                dim=_DIM,
                wordNgrams=3 if settings.tokens == "chars" else 2,
                bucket=int(np.clip(2 * sum(map(len, texts)), _FEWEST_BUCKETS, 2_000_000)),
                loss="ova" if multi_label else "softmax",
                lr=0.5 if multi_label else 1.0,
                epoch=settings.epochs or int(np.clip(600_000 / len(texts), 10, 50 if len(texts) > 1_000 else 200)),
                thread=thread_count() if len(texts) > 1_000 else 1,
                seed=settings.seed,
                verbose=0,
            )
        except RuntimeError as error:
            raise GlyphError(f"fastText failed: {error} Try other --epochs.") from error
        model.save_model(str(saved))
        return {"fasttext": np.fromfile(saved, np.uint8), "classes": np.array(targets.shape[1])}


def scorer(arrays: Arrays, settings: BaselineSettings) -> Callable[[list[str]], np.ndarray]:
    with tempfile.TemporaryDirectory(prefix="glyph-") as folder:
        arrays["fasttext"].tofile(path := Path(folder, "model.bin"))
        model = fasttext.load_model(str(path))
    columns = [int(label.removeprefix(_LABEL)) for label in model.labels]
    output = model.get_output_matrix().T

    def logits(texts: list[str]) -> np.ndarray:
        # From the hidden layer: `predict` gives only rounded probabilities, in an order of its own.
        result = np.full((len(texts), int(arrays["classes"]) + 1), IMPOSSIBLE, np.float32)
        result[:, columns] = np.array(list(map(model.get_sentence_vector, _lines(texts, settings)))) @ output
        return result[:, :-1]

    return logits


def _lines(texts: list[str], settings: BaselineSettings) -> list[str]:
    tokenizer = Tokenizer("chars" if settings.tokens == "chars" else "mecab", settings.normalize)
    return [" ".join(tokens).encode("utf-8", "replace").decode() for tokens in tokenizer.split(texts)]
