"""Each kernel against the library that it replaces."""

import unicodedata
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.svm import LinearSVC
from torch.nn import functional

from glyphcli.models.baselines.character_counts import CharacterCounter
from glyphcli.models.hybrid import svm
from glyphcli.models.hybrid.ngrams import Features, NgramIndex
from glyphcli.nn.autograd import conv_max, conv_max_padded
from glyphcli.nn.layers import TokenTable, WideNetwork, document_logits
from glyphcli.nn.scorer import WideScorer
from glyphcli.nn.training.tensors import weights_of
from glyphcli.text.normalising import code_points, joins_previous, normalise
from glyphcli.text.ragged import Ragged

LENGTHS = st.lists(st.integers(0, 40), min_size=1, max_size=9)
TRICKY = "ｶﾞﾊﾟか\u3099e\u0301\u0323㍿…ㄱㅏᄀ\u1161\u11a8가ΣİＡ\x00\ud800😀\u200d\ufe0f \n"
TEXTS = st.lists(st.text(st.one_of(st.sampled_from(TRICKY), st.characters()), max_size=12), max_size=8)


def conv1d_oracle(vectors, weight, ids, offsets):
    rows = []
    for window in ids.split(offsets.diff().tolist()):
        codes = functional.embedding(window, vectors, padding_idx=0).T[None]
        pooled = functional.conv1d(codes, weight.permute(1, 2, 0), padding=1).max(dim=2).values[0] if len(window) else 0
        rows.append(pooled + 0 * weight.sum(dim=(0, 2)) + 0 * vectors.sum())
    return torch.stack(rows)


@pytest.mark.parametrize("operation", [conv_max, conv_max_padded])
@settings(max_examples=40)
@given(lengths=LENGTHS, filters=st.sampled_from([1, 7, 64, 300]), dim=st.integers(1, 20), seed=st.integers(0, 999))
def test_outputs_and_gradients_equal_conv1d(operation, lengths, filters, dim, seed):
    torch.manual_seed(seed)
    vectors = torch.cat([torch.zeros(1, dim), torch.randn(30, dim)]).requires_grad_()
    weight = torch.randn(3, filters, dim, requires_grad=True)
    ids, offsets = torch.randint(31, (sum(lengths),)), torch.tensor([0, *lengths]).cumsum(0)
    upstream = torch.randn(len(lengths), filters)
    results = []
    for each in (operation, conv1d_oracle):
        output = each(vectors, weight, ids, offsets)
        results.append([output, *torch.autograd.grad(output, (vectors, weight), upstream)])
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-4)


@settings(max_examples=20)
@given(lengths=LENGTHS, seed=st.integers(0, 999))
def test_the_int16_scorer_agrees_with_the_torch_network(lengths, seed):
    torch.manual_seed(seed)
    generator = np.random.default_rng(seed)
    vectors = np.pad(generator.normal(size=(20, 12)), ((1, 0), (0, 0)))
    network = WideNetwork(TokenTable(vectors, trainable=False), 16, [9, 8, 4], 0.5, (1, 2, 3)).eval()
    tokens = Ragged.from_lengths(generator.integers(0, 21, sum(lengths), np.int32), lengths)
    scorer = WideScorer(weights_of(network), 16, np.linalg.norm(vectors, axis=1).max())
    expected = document_logits(network, tokens, 16)
    np.testing.assert_allclose(scorer.logits(scorer.project(vectors), tokens), expected, atol=1e-3)


@given(texts=TEXTS, lower=st.booleans())
def test_table_normalisation_equals_unicodedata(texts, lower):
    assert code_points(texts, "nfkc", lower=lower).strings() == [normalise(text, "nfkc", lower=lower) for text in texts]
    assert code_points(texts).strings() == texts


def test_every_character_that_composes_takes_the_slow_way():
    pairs = (unicodedata.decomposition(chr(point)).split() for point in range(0x110000))
    seconds = {chr(int(pair[1], 16)) for pair in pairs if len(pair) == 2 and not pair[0].startswith("<")}
    assert len(seconds) > 50 and all(map(joins_previous, seconds))


def test_all_of_unicode_fits_the_normaliser():
    texts = [chr(point) for point in range(0x30000)]
    assert code_points(texts, "nfkc", lower=True).strings() == [normalise(each, "nfkc", lower=True) for each in texts]


@given(texts=TEXTS, width=st.integers(1, 9))
def test_windows_cover_each_text_exactly(texts, width):
    windows, rows = code_points(texts).windows(width)
    pieces = np.array(windows.strings(), dtype=object)
    assert ["".join(pieces[rows == row]) for row in range(len(texts))] == texts
    assert all(len(piece) <= width for piece in pieces) and set(rows) == set(range(len(texts)))


@given(texts=st.lists(st.text("あいう漢", min_size=1, max_size=30), min_size=1, max_size=8))
def test_features_are_sublinear_counts_of_framed_ngrams(texts):
    points = code_points(texts)
    index, _ = NgramIndex.count(points, 10_000)
    features = index.features(points, np.ones(len(index), np.float32))
    for row, text in enumerate(texts):
        framed = f"#{text}#"
        counts = Counter(framed[start : start + n] for n in (1, 2, 3) for start in range(len(framed) - n + 1))
        counts["#"] = 1
        expected = 1 + np.log(sorted(counts.values()))
        found = np.sort(features.values[features.offsets[row] : features.offsets[row + 1]])
        np.testing.assert_allclose(found, expected / np.linalg.norm(expected), rtol=1e-4)


def test_the_svm_finds_liblinears_solution(monkeypatch):
    monkeypatch.setattr(svm, "_TOLERANCE", 0)
    monkeypatch.setattr(svm, "_MOST_SWEEPS", 500)
    generator = np.random.default_rng(0)
    dense = generator.random((200, 30)) * (generator.random((200, 30)) < 0.2)
    dense[:, 0] = 0
    labels, matrix = (dense @ generator.normal(size=(30, 3))).argmax(axis=1), csr_matrix(dense.astype(np.float32))
    features = Features(matrix.indices, matrix.data, matrix.indptr.astype(np.int64))
    targets, ones = np.eye(3, dtype=bool)[labels], np.ones((200, 3), np.float32)
    weights = svm.solve(features, targets, np.arange(200), ones[:, 0].copy(), ones[:30], seed=0)
    expected = LinearSVC(tol=1e-6).fit(dense, labels).decision_function(dense)
    np.testing.assert_allclose(svm.margins(features, weights), expected, atol=0.02)


def test_ngrams_tied_at_the_limit_are_not_all_dropped():
    index, _ = NgramIndex.count(code_points([chr(0x4E00 + number) for number in range(3_000)]), 1_000)
    assert 900 < len(index) <= 1_000


@given(seen=TEXTS, new=TEXTS, orders=st.sampled_from([(1, 2, 3), (3,)]), top=st.sampled_from([3, 1000]))
def test_character_counts_equal_scikit_learns(seen, new, orders, top):
    seen, new = [*seen, "東京 \t 東京"], [*new, "東京"]
    theirs = CountVectorizer(
        analyzer="char", ngram_range=(orders[0], 3), lowercase=False, max_features=top, dtype=np.float32
    )
    ours = CharacterCounter(orders)
    ours.max_features = top
    np.testing.assert_array_equal(ours.fit_transform(seen).toarray(), theirs.fit_transform(seen).toarray())
    assert ours.get_feature_names_out() == theirs.get_feature_names_out().tolist()
    loaded = CharacterCounter(orders, ours.get_feature_names_out())
    np.testing.assert_array_equal(loaded.transform(new).toarray(), theirs.transform(new).toarray())
