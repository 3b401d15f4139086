"""Scoring models on disguised copies of their test rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from glyphcli.evaluation.evaluate import Evaluation
from glyphcli.spelling.disguises import disguised


def with_stress(results: Sequence[Evaluation], seed: int) -> list[Evaluation]:
    """Each result, followed by one for each disguise. Models that share their rows get the same disguises."""
    disguises_of = cache(lambda texts: list(disguised(list(texts), seed)))
    stressed = []
    for clean in results:
        stressed.append(clean)
        for name, texts in disguises_of(tuple(clean.corpus.texts)):
            scores = clean.model.predict_proba(texts)
            corpus = replace(clean.corpus, texts=texts)
            stressed.append(replace(clean, corpus=corpus, probabilities=scores, disguise=name))
    return stressed
