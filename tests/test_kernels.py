"""Each kernel against the library that it replaces."""

import unicodedata
from collections import Counter
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.svm import LinearSVC
from torch.nn import functional

from glyphcli.compiled import interpreting, kernel
from glyphcli.models.baselines.character_counts import CharacterCounter
from glyphcli.models.hybrid.ngrams import svm, weights
from glyphcli.models.hybrid.ngrams.weights import fill_margins
from glyphcli.nn.autograd import conv_max, conv_max_padded
from glyphcli.nn.layers import TokenTable, WideNetwork, document_logits
from glyphcli.nn.scorer import WideScorer
from glyphcli.nn.training.tensors import weights_of
from glyphcli.simd import zero_rows
from glyphcli.text import ngrams
from glyphcli.text.familiarity import familiarity_of_rows
from glyphcli.text.ngrams import NgramTrie
from glyphcli.text.normalising import code_points, joins_previous, normalise
from glyphcli.text.ragged import Ragged
from glyphcli.text.tf_idf import Features, TfIdf

LENGTHS = st.lists(st.integers(0, 40), min_size=1, max_size=9)
TRICKY = "ｶﾞﾊﾟか\u3099e\u0301\u0323㍿…ㄱㅏᄀ\u1161\u11a8가ΣİＡ\x00\ud800😀\u200d\ufe0f \n"
TEXTS = st.lists(st.text(st.one_of(st.sampled_from(TRICKY), st.characters()), max_size=12), max_size=8)


def conv1d_oracle(vectors, weight, ids, offsets, margin):
    rows = []
    for window in ids.split(offsets.diff().tolist()):
        codes = functional.embedding(window, vectors, padding_idx=0).T[None]
        pooled = 0
        if len(window):
            pooled = functional.conv1d(codes, weight.permute(1, 2, 0), padding=1 - margin).max(dim=2).values[0]
        rows.append(pooled + 0 * weight.sum(dim=(0, 2)) + 0 * vectors.sum())
    return torch.stack(rows)


@pytest.mark.parametrize("operation", [conv_max, conv_max_padded])
@settings(max_examples=40)
@given(LENGTHS, st.sampled_from([1, 7, 64, 300]), st.integers(1, 20), st.integers(0, 1), st.integers(0, 999))
def test_outputs_and_gradients_equal_conv1d(operation, lengths, filters, dim, margin, seed):
    torch.manual_seed(seed)
    lengths = [length and length + 2 * margin for length in lengths]
    vectors = torch.cat([torch.zeros(1, dim), torch.randn(30, dim)]).requires_grad_()
    weight = torch.randn(3, filters, dim, requires_grad=True)
    ids, offsets = torch.randint(31, (sum(lengths),)), torch.tensor([0, *lengths]).cumsum(0)
    upstream = torch.randn(len(lengths), filters)
    results = []
    for each in (operation, conv1d_oracle):
        output = each(vectors, weight, ids, offsets, margin)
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


def terms_of(text, order, reach):
    """Each n-gram and wildcard pair with its kind. The boundary counts once as a character."""
    framed = f"#{text}#"
    for length in range(1, order + 1):
        starts = range(length == 1, len(framed) - length + 1)
        yield from ((length - 1, framed[start : start + length]) for start in starts)
    for distance in range(1, reach + 1):
        yield from ((order, first + second) for first, second in zip(framed, framed[distance:], strict=False))


@given(
    seen=st.lists(st.text("あいう漢", max_size=20), min_size=1, max_size=8),
    new=st.lists(st.text("あいう漢字", max_size=20), min_size=1, max_size=4),
    order=st.integers(3, 5),
    reach=st.integers(0, 8),
)
def test_features_are_sublinear_counts_of_framed_ngrams_and_pairs(seen, new, order, reach):
    counts = Counter(term for text in seen for term in terms_of(text, order, reach))
    known = {term for term, count in counts.items() if count > 1 or term[0] < 3}
    trie, found = NgramTrie.count(code_points(seen), order, reach)
    assert len(trie) == len(known) + 1
    by_kind = np.arange(1, order + 2, dtype=np.float32)
    node_weights = np.repeat(np.arange(len(found), dtype=np.float32), list(map(len, found)))
    tf_idf, points = TfIdf.of(trie, reach, node_weights, 2 * by_kind), code_points(new)
    features, familiarity = tf_idf.features(points), familiarity_of_rows(points.values, points.offsets, tf_idf)
    for row, text in enumerate(new):
        terms = list(terms_of(text, order, reach))
        values = [by_kind[term[0]] * (1 + np.log(count)) for term, count in Counter(terms).items() if term in known]
        length = np.linalg.norm([*values, *(2 * by_kind[term[0]] for term in terms if term not in known)])
        ours = features.values[features.offsets[row] : features.offsets[row + 1]]
        np.testing.assert_allclose(np.sort(ours), np.sort(values) / length, rtol=1e-4)
        inside = [[term in known for term in terms if term[0] == kind and "#" not in term[1]] for kind in range(3)]
        shares = [np.mean(inside[min(kind, len(text) - 1)]) if text else 0 for kind in range(3)]
        np.testing.assert_allclose(familiarity[row, :3], shares, atol=1e-6)


def random_features(generator, rows=200, nodes=30):
    dense = generator.random((rows, nodes)) * (generator.random((rows, nodes)) < 0.2)
    dense[:, 0] = 0
    matrix = csr_matrix(dense.astype(np.float32))
    return dense, Features(matrix.indices, matrix.data, matrix.indptr.astype(np.int64))


@pytest.mark.parametrize("classes", [3, 20])
def test_the_svm_finds_liblinears_solution(classes, monkeypatch):
    monkeypatch.setattr(svm, "_MOST_SWEEPS", 500)
    generator, rows = np.random.default_rng(0), np.arange(20, 200)
    dense, features = random_features(generator)
    labels = generator.permutation(len(rows)) % classes
    costs, scales = generator.uniform(0.5, 2, len(rows)).astype(np.float32), generator.uniform(0.5, 2, 30)
    scales[0] = 1
    variances = zero_rows(30, classes)
    variances[:] = scales[:, None] ** 2
    curvatures = svm.spreads(features, variances, rows)
    solved = svm.solve(features, rows, np.eye(classes, dtype=bool)[labels], costs, variances, curvatures, 0, seed=0)
    # A weight's prior variance is the square of a scale on its feature.
    theirs = LinearSVC(tol=1e-6).fit(dense[rows] * scales, labels, sample_weight=costs)
    expected = theirs.decision_function(dense * scales)
    np.testing.assert_allclose(svm.margins(features, solved)[:, :classes], expected, atol=0.02)


@kernel
def fill_all_margins(features, stored, margins):
    for row in range(len(margins)):
        start, end = features.offsets[row], features.offsets[row + 1]
        fill_margins(features.nodes[start:end], features.values[start:end], stored, margins[row])


@pytest.mark.parametrize("interpreted", [False, True])
@pytest.mark.parametrize("most_dense", [0, 10**9])
@pytest.mark.parametrize("classes", [2, 16, 37])
def test_packed_weights_give_the_product_of_the_matrices(classes, most_dense, interpreted, monkeypatch):
    monkeypatch.setattr(weights, "_MOST_DENSE", most_dense)
    generator = np.random.default_rng(classes)
    (dense, features), whole = random_features(generator), generator.normal(0, 4, (30, classes)).astype(np.float32)
    whole[generator.random(whole.shape) < 0.5] = whole[0] = 0
    packer, blocks = weights.Packer(np.ones(30), classes), [slice(at, at + 16) for at in range(0, classes, 16)]
    arrays = packer.join(blocks, [packer.shrink(own := whole[:, block], own.shape[1]) for block in blocks])
    assert arrays["weights"].ndim == (2 if most_dense else 1)
    stored, margins = weights.Weights.stored(arrays, classes), zero_rows(len(dense), classes)
    with interpreting() if interpreted else nullcontext():
        fill_all_margins(features, stored, margins)
    rounded = np.rint(whole / weights.UNIT)
    assert abs(rounded).max() > 127, "some weights must need two bytes"
    np.testing.assert_allclose(margins[:, :classes], dense @ rounded, atol=1e-3)


def test_too_many_weights_lose_those_that_move_margins_least(monkeypatch):
    monkeypatch.setattr(weights, "_MOST_DENSE", 0)
    monkeypatch.setattr(weights, "_MOST_SPARSE", 3)
    block, frequencies = np.array([[0.02], [1.0], [0.2], [-0.5], [0.6]], np.float32), np.array([0, 1, 100, 1, 1])
    assert weights.Packer(frequencies, 1).shrink(block, 1)[0].tolist() == [1, 2, 4]


def test_ngrams_tied_at_the_limit_are_not_all_dropped(monkeypatch):
    monkeypatch.setattr(ngrams, "_MOST_NGRAMS", 1_000)
    trie, _ = NgramTrie.count(code_points([chr(0x4E00 + number) for number in range(3_000)]), 3)
    assert 900 < len(trie) <= 1_000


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


def test_ngrams_that_clash_in_the_tally_are_counted_apart():
    """With far more nodes than a short text's tally has places."""
    generator = np.random.default_rng(0)
    seen = ["".join(map(chr, generator.integers(0x4E00, 0x4E00 + 3000, 12))) for _ in range(2000)]
    trie, new = NgramTrie.count(code_points(seen), 3)[0], [text + text[:5] for text in seen[:300]]
    tf_idf = TfIdf.of(trie, 0, np.sign(np.arange(len(trie), dtype=np.float32)), np.ones(4, np.float32))
    counted = tf_idf.counts(code_points(new))[0]
    for row, text in enumerate(new):
        own = slice(*counted.offsets[row : row + 2])
        expected = trie.occurrences(code_points([text]), 3)
        expected[0] = 0
        np.testing.assert_array_equal(np.sort(counted.nodes[own]), np.flatnonzero(expected))
        np.testing.assert_allclose(counted.values[own], 1 + np.log(expected[counted.nodes[own]]), rtol=1e-6)
