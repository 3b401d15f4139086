"""The scikit-learn baselines' features: counts of terms, then tf-idf or topics."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from glyphcli.artifacts import Arrays, pack_strings, unpack_strings
from glyphcli.errors import GlyphError
from glyphcli.models.baselines.character_counts import CharacterCounter
from glyphcli.settings import BaselineSettings
from glyphcli.text.normalising import normalised
from glyphcli.text.ragged import sample_rows
from glyphcli.words.tokenizer import Tokenizer

_TOP = {"char-tfidf": 300_000, "word-tfidf": 50_000, "lsi": 30_000, "lda": 30_000}
_MOST_TERMS = 2_000_000
_CHARACTER_NGRAMS = {"char-svm": (1, 2, 3), "char-tfidf": (3,)}
_TOPIC_METHODS = ("lsi", "lda")
# Topics are fitted on a sample of at most this many rows, and of counts that are not zero.
_TOPIC_ROWS, _TOPIC_COUNTS = 150_000, 3_000_000
# Rows × topics, which is 1.6 GB of features.
_MOST_TOPIC_FEATURES = 400_000_000


class Featuriser:
    """All that is fitted lives in `arrays`, from which the scikit-learn objects are made again."""

    def __init__(self, settings: BaselineSettings, arrays: Arrays | None = None) -> None:
        self._settings, self._method = settings, settings.method
        self._tokenizer = Tokenizer("mecab", settings.normalize)
        # Whether words count that UniDic tags as symbols, as it does Hangul.
        self.arrays = arrays or ({"all_letters": np.array(True)} if self._method in _TOPIC_METHODS else {})
        terms = unpack_strings(arrays["terms"]) if arrays else None
        self._counter: Any
        if self._method in _CHARACTER_NGRAMS:
            self._counter = CharacterCounter(_CHARACTER_NGRAMS[self._method], terms)
        else:
            self._counter = CountVectorizer(vocabulary=terms, analyzer=list, lowercase=False, dtype=np.float32)

    def fit_transform(self, texts: list[str], most_terms: int) -> Any:
        self._counter.max_features = self._settings.top or min(_TOP.get(self._method, _MOST_TERMS), most_terms)
        try:
            counts = self._counter.fit_transform(self._documents(texts))
        except ValueError as error:  # an empty vocabulary
            raise GlyphError(f"{self._method} finds no words in these texts. Try --method char-svm.") from error
        self.arrays["terms"] = pack_strings(list(self._counter.get_feature_names_out()))
        if self._method not in ("lda", "bow-svm"):
            self.arrays["idf"] = TfidfTransformer().fit(counts).idf_.astype(np.float32)
        if self._method == "lda" or (self._method == "lsi" and counts.shape[1] > 1):
            self.arrays["topics"] = self._fit_topics(counts).astype(np.float32)
        return self._features(counts)

    def transform(self, texts: list[str]) -> Any:
        return self._features(self._counter.transform(self._documents(texts)))

    def _documents(self, texts: list[str]) -> Iterable[Any]:
        if self._method in _TOPIC_METHODS:
            return self._tokenizer.content_lemmas(texts, all_letters=bool(self.arrays["all_letters"]))
        if self._method not in _CHARACTER_NGRAMS:
            return self._tokenizer.split(texts)
        # The spaces give a one-character text a trigram.
        edge = " " * (self._method == "char-tfidf")
        batches = normalised(texts, self._settings.normalize, lower=True)
        return [edge + text + edge for batch in batches for text in batch]

    def _fit_topics(self, counts: Any) -> np.ndarray:
        settings, rows = self._settings, counts.shape[0]
        sample = counts[sample_rows(rows, max(rows / _TOPIC_ROWS, counts.nnz / _TOPIC_COUNTS))]
        if self._method == "lsi":
            topics = settings.topics or int(np.clip(min(rows / 10, _MOST_TOPIC_FEATURES / rows), 60, 500))
            svd = TruncatedSVD(min(topics, *sample.shape), random_state=settings.seed)
            return svd.fit(self._weighted(sample)).components_
        topics = settings.topics or int(np.clip(rows / 50, 10, 100))
        lda = LatentDirichletAllocation(topics, max_iter=settings.epochs or 10, random_state=settings.seed)
        return lda.fit(sample).exp_dirichlet_component_

    def _features(self, counts: Any) -> Any:
        if self._method == "lda":
            shares = _fitted_lda(self.arrays["topics"]).transform(counts)
            return normalize(np.sqrt(shares, out=shares), copy=False)
        weighted = self._weighted(counts)
        return normalize(weighted @ self.arrays["topics"].T, copy=False) if "topics" in self.arrays else weighted

    def _weighted(self, counts: Any) -> Any:
        """Overwrites `counts`."""
        transformer = TfidfTransformer(sublinear_tf=True, use_idf="idf" in self.arrays)
        transformer.n_features_in_ = counts.shape[1]
        if transformer.use_idf:
            transformer.idf_ = self.arrays["idf"]
        return transformer.transform(counts, copy=False)


def _fitted_lda(topics: np.ndarray) -> LatentDirichletAllocation:
    lda = LatentDirichletAllocation(len(topics))
    lda.components_ = lda.exp_dirichlet_component_ = topics
    lda.doc_topic_prior_ = 1 / len(topics)
    return lda
