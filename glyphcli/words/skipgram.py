"""Training fastText vectors with gensim. Text is segmented once to a scratch file, which all cores read."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np

from glyphcli.artifacts import Artifact
from glyphcli.console import note, progress
from glyphcli.corpus.copies import families_of, fingerprints
from glyphcli.corpus.files.loading import open_input
from glyphcli.corpus.options import ReadOptions
from glyphcli.corpus.split import hold_out, positions
from glyphcli.errors import GlyphError, require
from glyphcli.settings import VectorSettings
from glyphcli.threads import thread_count
from glyphcli.words.tokenizer import Tokenizer
from glyphcli.words.vectors import WordVectors, most_words

try:
    from gensim.models import FastText
    from gensim.models.callbacks import CallbackAny2Vec
    from gensim.models.fasttext import ft_ngram_hashes
    from gensim.models.fasttext_inner import ft_hash_bytes
except ModuleNotFoundError as error:
    raise GlyphError(
        "Learning word vectors, or reading fastText's .bin, needs gensim, which has no build for Python 3.14 or later. "
        "Install glyph under Python 3.13, or give `glyph train-title` a .vec file with --vectors."
    ) from error

# gensim silently drops the words of a line after the 10,000th.
_LINE_WORDS = 1_000
# Below this, one thread is quick enough, and gives repeatable vectors.
_WORDS_FOR_THREADS = 200_000


def train_vectors(
    paths: Sequence[Path],
    options: ReadOptions,
    settings: VectorSettings,
    user_dictionary: Path | None,
    as_corpus: bool | None = None,
) -> Artifact:
    """Vectors from plain text or corpora, leaving out the texts that the same seed and holdout keep for testing."""
    tokenizer = Tokenizer(settings.tokenizer, settings.normalize).with_dictionary(user_dictionary)
    seen = []

    def batches() -> Iterator[list[str]]:
        for texts in (texts for path in paths for texts in _training_texts(path, options, settings, as_corpus)):
            seen.append(fingerprints(texts))
            yield texts

    vectors = skipgram(chain.from_iterable(map(tokenizer.split, batches())), settings)
    arrays = {
        "seen": np.unique(np.concatenate(seen)),
        "user_dictionary": np.frombuffer(tokenizer.user_dictionary, np.uint8),
    }
    origin = {"path": ", ".join(str(path.resolve()) for path in paths)}
    return Artifact("vectors", {"settings": asdict(settings), "origin": origin}, vectors.to_arrays() | arrays)


def _training_texts(
    path: Path, options: ReadOptions, settings: VectorSettings, as_corpus: bool | None
) -> Iterator[list[str]]:
    """Plain text streams. A corpus is held whole, because its split follows groups, times and near copies."""
    with open_input(path, options) as opened:
        is_corpus = opened.is_corpus() if as_corpus is None else as_corpus
        if is_corpus and (options.group_column or options.time_column):
            corpus = opened.corpus()
            yield list(compress(corpus.texts, ~hold_out(corpus, settings.holdout, settings.seed)))
            return
        batches = (batch["text"] for batch in opened.texts(is_corpus))
        for texts in [list(chain.from_iterable(batches))] if is_corpus else batches:
            prints = fingerprints(texts)
            units = [prints, families_of(texts, prints)] if is_corpus else [prints]
            yield list(
                compress(texts, np.min([positions(each, settings.seed) for each in units], axis=0) >= settings.holdout)
            )


def skipgram(documents: Iterable[list[str]], settings: VectorSettings) -> WordVectors:
    with tempfile.TemporaryDirectory(prefix="glyph-") as folder:
        path = Path(folder, "words.txt")
        count = _write_words(documents, path)
        require(count, "There are no words to learn vectors from. Give some text, or lower --holdout.")
        model = FastText(
            sg=1,
            vector_size=settings.dim,
            min_n=1,
            max_n=3,
            bucket=int(np.clip(count, 10_000, 300_000)),
            min_count=settings.min_count or int(np.clip(math.log10(count) - 3.5, 1, 5)),
            max_vocab_size=2_000_000,
            max_final_vocab=most_words(settings.dim),
            alpha=0.05,
            sample=1e-4 if count > 1_000_000 else 1e-3,
            epochs=settings.epochs or int(np.clip(1.5 * (1e8 / count) ** 0.4, 3, 30)),
            workers=thread_count() if count > _WORDS_FOR_THREADS else 1,
            seed=settings.seed,
        )
        model.build_vocab(corpus_file=str(path))
        require(len(model.wv), f"No word occurs {model.min_count} times. Lower --min-count.")
        note(f"Learning vectors for {len(model.wv):,} words from a text of {count:,} words.")
        with progress("Word vectors", model.epochs) as report:
            epochs = [_EpochReporter(report)]
            model.train(
                corpus_file=str(path),
                total_words=model.corpus_total_words,
                epochs=model.epochs,
                callbacks=epochs,
            )
    found, words = model.wv, model.wv.index_to_key

    def vectors_of(subwords: list[str]) -> np.ndarray:
        return found.vectors_ngrams[[bucket_of(subword, found.bucket) for subword in subwords]]

    return WordVectors.build(words, found[words], (found.min_n, found.max_n), vectors_of)


def bucket_of(subword: str, buckets: int) -> int:
    return ft_hash_bytes(subword.encode()) % buckets


def buckets_of(word: str, shortest: int, longest: int, buckets: int) -> list[int]:
    """Those of all the word's subwords, as fastText cuts them."""
    return ft_ngram_hashes(word, shortest, longest, buckets)


def _write_words(documents: Iterable[list[str]], path: Path) -> int:
    count = 0
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        for words in documents:
            count += len(words)
            file.writelines(f"{' '.join(words[n : n + _LINE_WORDS])}\n" for n in range(0, len(words), _LINE_WORDS))
    return count


class _EpochReporter(CallbackAny2Vec):
    def __init__(self, report: Any) -> None:
        self._report, self._done = report, 0

    def on_epoch_end(self, model: FastText) -> None:
        self._done += 1
        self._report(self._done, "skip-gram")
