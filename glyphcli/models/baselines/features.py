"""The scikit-learn baselines' features: counts of terms, then tf-idf or topics."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from glyphcli.artifacts import Arrays, pack_strings, unpack_strings
from glyphcli.corpus.text import code_points
from glyphcli.errors import GlyphError
from glyphcli.settings import BaselineSettings
from glyphcli.words.tokenizer import Tokenizer

_TOP = {"char-tfidf": 300_000, "word-tfidf": 50_000, "lsi": 30_000, "lda": 30_000}
_CHARACTER_NGRAMS = {"char-svm": (1, 3), "char-tfidf": (3, 3)}
# Terms × classes, which is 400 MB of weights.
_MOST_WEIGHTS = 100_000_000


class Featuriser:
    """All that is fitted lives in `arrays`, from which the scikit-learn objects are made again."""

    def __init__(self, settings: BaselineSettings, arrays: Arrays | None = None) -> None:
        self._settings, self._method = settings, settings.method
        self._tokenizer = Tokenizer("mecab", settings.normalize)
        self.arrays = arrays or {}
        terms = unpack_strings(arrays["terms"]) if arrays else None
        unit: dict[str, Any] = {"analyzer": list}
        if self._method in _CHARACTER_NGRAMS:
            unit = {"analyzer": "char", "ngram_range": _CHARACTER_NGRAMS[self._method]}
        self._counter = CountVectorizer(vocabulary=terms, lowercase=False, dtype=np.float32, **unit)

    def fit_transform(self, texts: list[str], classes: int) -> Any:
        self._counter.max_features = self._settings.top or _TOP.get(self._method, _MOST_WEIGHTS // classes)
        try:
            counts = self._counter.fit_transform(self._documents(texts))
        except ValueError as error:  # an empty vocabulary
            raise GlyphError(f"{self._method} finds no words in these texts. Try --method char-svm.") from error
        self.arrays["terms"] = pack_strings(self._counter.get_feature_names_out().tolist())
        if self._method not in ("lda", "bow-svm"):
            self.arrays["idf"] = TfidfTransformer().fit(counts).idf_.astype(np.float32)
        if self._method == "lsi" and counts.shape[1] > 1:
            topics = min(self._settings.topics or int(np.clip(len(texts) / 10, 60, 500)), *counts.shape)
            svd = TruncatedSVD(topics, random_state=self._settings.seed).fit(self._weighted(counts))
            self.arrays["topics"] = svd.components_.astype(np.float32)
        if self._method == "lda":
            topics = self._settings.topics or int(np.clip(len(texts) / 50, 10, 100))
            lda = LatentDirichletAllocation(
                topics, max_iter=self._settings.epochs or 10, random_state=self._settings.seed
            )
            self.arrays["topics"] = lda.fit(counts).exp_dirichlet_component_.astype(np.float32)
        return self._features(counts)

    def transform(self, texts: list[str]) -> Any:
        return self._features(self._counter.transform(self._documents(texts)))

    def _documents(self, texts: list[str]) -> Iterable[Any]:
        if self._method in ("lsi", "lda"):
            return self._tokenizer.content_lemmas(texts)
        if self._method not in _CHARACTER_NGRAMS:
            return self._tokenizer.split(texts)
        texts = code_points(texts, self._settings.normalize, lower=True).strings()
        # The spaces give a one-character text a trigram.
        return texts if self._method == "char-svm" else (f" {text} " for text in texts)

    def _features(self, counts: Any) -> Any:
        if self._method == "lda":
            return normalize(np.sqrt(_fitted_lda(self.arrays["topics"]).transform(counts)))
        weighted = self._weighted(counts)
        return normalize(weighted @ self.arrays["topics"].T) if "topics" in self.arrays else weighted

    def _weighted(self, counts: Any) -> Any:
        transformer = TfidfTransformer(sublinear_tf=True, use_idf="idf" in self.arrays)
        transformer.n_features_in_ = counts.shape[1]
        if transformer.use_idf:
            transformer.idf_ = self.arrays["idf"]
        return transformer.transform(counts)


def _fitted_lda(topics: np.ndarray) -> LatentDirichletAllocation:
    lda = LatentDirichletAllocation(len(topics))
    lda.components_ = lda.exp_dirichlet_component_ = topics
    lda.doc_topic_prior_ = 1 / len(topics)
    return lda
