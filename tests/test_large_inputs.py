"""What keeps memory bounded on large inputs, checked on small ones."""

import os
import sys
from itertools import chain
from unittest import mock

import fugashi
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import CORPUS, read_rows, train
from hypothesis import given
from hypothesis import strategies as st

import glyphcli
from glyphcli.artifacts import load_artifact, unpack_strings
from glyphcli.corpus.files.loading import read_lines, stream_texts
from glyphcli.corpus.options import ReadOptions
from glyphcli.models.baselines import features, linear
from glyphcli.models.baselines.character_counts import CharacterCounter
from glyphcli.text.batches import in_batches, work_of
from glyphcli.text.ragged import sample_rows
from glyphcli.words.tokenizer import numbered

TEXTS = [text for _, text in read_rows(CORPUS)]
DOCUMENTS = st.lists(st.lists(st.sampled_from("あいうえお"), max_size=5), max_size=6)


@given(lengths=st.lists(st.integers(0, 500), max_size=40), work=st.integers(50, 2000), threads=st.integers(1, 4))
def test_batches_keep_every_text_and_stay_small(lengths, work, threads):
    texts = ["x" * length for length in lengths]
    batches = list(in_batches(texts, work, multiple=threads))
    assert list(chain(*batches)) == texts
    assert all(batch and work_of(batch[1:]) <= work for batch in batches)


@given(documents=DOCUMENTS, known=st.sampled_from([[], ["お", "か"]]))
def test_numbered_words_spell_their_documents(documents, known):
    words, tokens = numbered(iter(documents), known)
    assert words == list(dict.fromkeys(chain(known, *documents)))
    assert [words[number - 1] for number in tokens.values] == list(chain(*documents))
    assert tokens.lengths.tolist() == list(map(len, documents))


@pytest.mark.parametrize("kind", ["title", "word-tfidf", "lsi"])
def test_threads_and_batches_share_one_tagger_and_agree(kind, trained, monkeypatch):
    """fugashi never frees a tagger, so one for each batch would leak 80 MB at a time."""
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    texts = [*TEXTS, "ぬるぽガッ天気図鑑"]
    alone = glyphcli.load(trained(kind)).predict_proba(texts)
    with mock.patch.object(fugashi, "GenericTagger", wraps=fugashi.GenericTagger) as made:
        together = glyphcli.load(trained(kind)).predict_proba(texts[::-1] * 8)
    assert made.call_count == 0
    np.testing.assert_allclose(together, np.tile(alone[::-1], (8, 1)), atol=1e-6)


def test_character_counts_do_not_depend_on_the_batches(monkeypatch):
    def counted():
        counter = CharacterCounter((1, 2, 3))
        counter.max_features = 500
        return counter.fit_transform(TEXTS).toarray(), counter.get_feature_names_out()

    whole = counted()
    monkeypatch.setattr(in_batches, "__defaults__", (400,))
    np.testing.assert_equal(counted(), whole)


def test_many_classes_leave_a_softmax_fewer_terms(monkeypatch):
    monkeypatch.setattr(linear, "_MOST_SOFTMAX_WEIGHTS", 3_000)
    artifact = load_artifact(train("char-tfidf", CORPUS, "model.npz"))
    assert len(unpack_strings(artifact.arrays["terms"])) == 3_000 // len(artifact.meta["labels"]["classes"])


def test_topics_from_a_sample_still_classify_all_rows(monkeypatch):
    monkeypatch.setattr(features, "_TOPIC_ROWS", len(TEXTS) // 2 + 1)
    predicted = glyphcli.load(train("lsi", CORPUS, "model.npz")).predict(TEXTS)
    assert np.mean([label == guess for (label, _), guess in zip(read_rows(CORPUS), predicted, strict=True)]) > 0.7


def test_a_sample_has_every_label_of_a_file_that_cycles_through_them():
    rows = sample_rows(6_000, 6)
    assert len(set(rows)) == 1_000 and np.bincount(rows % 6).min() > 120
    assert sample_rows(5, 0.2).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("group_rows", [200, 20_000])
def test_parquet_is_not_read_ahead(group_rows):
    generator = np.random.default_rng(0)
    texts = [generator.bytes(500).hex() for _ in range(20_000)]  # 20 MB that do not compress
    pq.write_table(pa.table({"text": texts}), "texts.parquet", row_group_size=group_rows)
    before = pa.total_allocated_bytes()
    assert max(pa.total_allocated_bytes() - before for _ in stream_texts("texts.parquet", ReadOptions())) < 8_000_000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can widen a pipe")
def test_a_pipe_gives_batches_of_more_than_its_usual_size():
    out, into = os.pipe()
    os.write(into, b"first\n")
    batches = read_lines(f"/dev/fd/{out}")
    assert next(batches) == ["first"]
    os.set_blocking(into, False)
    os.write(into, b"a line\n" * 50_000)
    os.close(into)
    assert len(next(batches)) == 50_000
    os.close(out)
