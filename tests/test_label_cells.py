"""Labels as people and labelling tools write them."""

import csv
import io
import json
import random

import pytest
from conftest import CORPUS, glyph, read_rows, train, write_rows
from hypothesis import given
from hypothesis import strategies as st

import glyphcli
from glyphcli import GlyphError, read_corpus
from glyphcli.corpus.labels.cells import LabelColumn
from glyphcli.corpus.options import ReadOptions

NAMES = ("配送", "返金", "故障")
TRUTH = [("配送",), ("返金",), ("故障",), ("配送", "返金"), ("返金", "故障"), ("配送",)]
TEXTS = [text for _, text in read_rows(CORPUS)[: len(TRUTH)]]


def bits(row, yes=1, no=0):
    return [yes if name in row else no for name in NAMES]


def as_csv(cells, names=("label",)):
    csv.writer(file := io.StringIO()).writerows(
        [["text", *names], *([t, *c] for t, c in zip(TEXTS, cells, strict=True))]
    )
    return file.getvalue()


def cells(write):
    return as_csv([write(row)] for row in TRUTH)


def jsonl(write):
    return "\n".join(json.dumps(write(text, row)) for text, row in zip(TEXTS, TRUTH, strict=True))


def task(text, row):
    results = [{"type": "textarea", "value": {"text": ["memo"]}}, {"type": "choices", "value": {"choices": row}}]
    earlier = {"result": [{"type": "choices", "value": {"choices": ["x"]}}]}
    return {
        "id": 1,
        "data": {"text": text},
        "annotations": [earlier, {"result": results}, {"result": []}, earlier | {"was_cancelled": True}],
    }


BY_NAME = {
    "Python's list": cells(lambda row: list(row)),
    "Python's tuple": cells(lambda row: row),
    "NumPy's array": cells(lambda row: str(list(row)).replace(",", "")),
    "NumPy's repr": cells(lambda row: f"array({list(row)}, dtype=object)"),
    "R's vector": cells(lambda row: f"c({json.dumps(row, ensure_ascii=False)[1:-1]})"),
    "unquoted list": cells(lambda row: f"[{', '.join(row)}]"),
    "PostgreSQL's array": cells(lambda row: "{" + ",".join(row) + "}"),
    "Python's dict": cells(lambda row: dict(zip(NAMES, bits(row, True, False), strict=True))),
    **{f"joined by {mark!r}": cells(mark.join) for mark in (",", ", ", "、", ";", "#", " ", "・")},
    "Label Studio's CSV": cells(lambda row: json.dumps({"choices": row}) if row[1:] else row[0]),
    "Label Studio's JSON": jsonl(task),
    "doccano": jsonl(lambda text, row: {"id": 1, "text": text, "label": row, "Comments": []}),
    "scores": jsonl(lambda text, row: {"text": text, "cats": dict(zip(NAMES, bits(row, 0.9, 0.2), strict=True))}),
    **{
        f"columns of {yes}": as_csv([bits(row, yes, no) for row in TRUTH], NAMES)
        for yes, no in [(1, 0), (1.0, -1.0), ("TRUE", "FALSE"), ("○", "")]
    },
}
BY_PLACE = {
    "JSON": jsonl(lambda text, row: {"text": text, "label": bits(row)}),
    "booleans": jsonl(lambda text, row: {"text": text, "label": bits(row, True, False)}),
    "signs": jsonl(lambda text, row: {"text": text, "label": bits(row, 1, -1)}),
    "as text": cells(bits),
    "NumPy's array": cells(lambda row: f"[{' '.join(bits(row, '1.', '0.'))}]"),
    "NumPy's scalars": cells(lambda row: f"[{', '.join(bits(row, 'np.int64(1)', 'np.int64(0)'))}]"),
    "no brackets": cells(lambda row: " ".join(bits(row, "1", "0.0"))),
    "a tensor": cells(lambda row: f"tensor({bits(row, 1.0, 0.0)})"),
    "numbers of labels": jsonl(lambda text, row: {"text": text, "label": list(map(NAMES.index, row))}),
}


@pytest.mark.parametrize("name", BY_NAME)
def test_every_way_of_naming_labels(save, name):
    corpus = read_corpus(save(BY_NAME[name]))
    assert (corpus.labels, corpus.texts) == (TRUTH, TEXTS)


@pytest.mark.parametrize("name", BY_PLACE)
def test_lists_of_yes_and_no_name_labels_by_place(save, name):
    assert read_corpus(save(BY_PLACE[name])).labels == [tuple(str(NAMES.index(each)) for each in row) for row in TRUTH]


def labels(save, cells, **options):
    rows = "".join(f"{cell}\t文{nth}\n" for nth, cell in enumerate(cells))
    return ["|".join(row) for row in read_corpus(save("label\ttext\n" + rows), ReadOptions(**options)).labels]


@pytest.mark.parametrize(
    "cells",
    [
        ["1.1", "1.10", "007", "7"],
        ["[PR]", "(株)", "{x}", "a"],
        ["C#", "C", "F#", "C++"],
        ["Home, Garden", "Home", "Toys"],
        ["very good", "very bad", "good", "bad"],
        ["食品、飲料", "食品、菓子", "食品、酒"],
        ["1,000円未満", "1,000円以上", "5,000円未満", "5,000円以上"],
        ["#NEWS!", "c(x)", "set(1)"],
        ["NA", "None", "EU"],
        ["0", "1", "-1"],
        ["A/x", "b/a"],
    ],
)
def test_names_that_only_look_odd_stay(save, cells):
    assert labels(save, cells) == cells


@pytest.mark.parametrize(
    ("cells", "expected", "said"),
    [
        (["1", "1.0", "2.00", "2"], ["1", "1", "2", "2"], "'1.0' as '1'"),
        (["Sports", "sports", "ｓｐｏｒｔｓ", "sports"], ["sports"] * 4, "--exact-labels"),
        (["ｶﾞｽ/A", "ガス/a", "ガス/a", "ガス/b"], ["ガス/a"] * 3 + ["ガス/b"], "merged"),
        (["a", "NaN", "#N/A", "<NA>", "#DIV/0!", "b"], ["a", "b"], "4 unlabelled rows, first at line 3"),
        (["[0, 10]", "[11, 20]"], ["0|10", "11|20"], "as lists"),
        (["a,b", "b,c", "a,c"], ["a|b", "b|c", "a|c"], "split labels such as 'a,b'"),
        (["a", "b"] * 40 + ["a|b"], ["a", "b"] * 40, "'a|b' at line 82"),
    ],
)
def test_what_is_mended_is_said_and_can_be_overruled(save, notes, cells, expected, said):
    assert labels(save, cells) == expected
    assert said in notes()
    assert labels(save, cells, exact_labels=True) == cells


def test_a_blank_can_mean_none_of_the_labels(save, notes):
    cells = ["['a', 'b']", "[]", "", "set()", "NaN", "['a']"]
    assert labels(save, cells) == ["a|b", "a"] and "--blank-is-none" in notes()
    assert labels(save, cells, blank_is_none=True) == ["a|b", "", "", "", "a"]


def test_a_label_that_was_turned_down_is_none(save):
    rows = (json.dumps({"text": answer, "label": "a", "answer": answer}) for answer in ("accept", "reject", "ignore"))
    assert read_corpus(save("\n".join(rows))).texts == ["accept"]


def test_a_sorted_files_last_column_may_begin_late(save):
    rows = "".join(f"文,{marks}\n" * 600 for marks in ("1,,", ",1,", ",,1"))
    assert read_corpus(save(f"text,a,b,c\n{rows}")).labels[::600] == [("a",), ("b",), ("c",)]


def test_a_few_rows_that_make_a_model_multi_label_are_named(save, notes):
    assert labels(save, ["a", "b"] * 40 + ["a|b"] * 5)[-1] == "a|b"
    assert "line 82, which makes the model multi-label" in notes()


def test_the_largest_of_shares_counts_and_a_taxonomy_is_a_path(save):
    assert labels(save, ['{"a": 0.4, "b": 0.3, "c": 0.3}', '{"a": 0.1, "b": 0.1, "c": 0.0}']) == ["a", ""]
    assert labels(save, ['[{"taxonomy": [["a", "x"], ["b"]]}]']) == ["a/x|b"]


@pytest.mark.parametrize(
    "cell",
    ['[[0, 2, "PER"]]', '[{"start": 0, "label": "PER"}]', '{"a": 3, "b": 1}', '{"name": "a"}', "[0, 0]", "['a', b]"],
)
def test_a_structure_that_is_not_understood_is_refused(save, cell):
    with pytest.raises(GlyphError, match=r"corpus.tsv, line 4: the label .* --label-column"):
        labels(save, ["[1, 0, 0]", "[0, 1, 0]", cell])


def test_a_list_of_one_truth_value_or_of_nothing_is_a_list(save):
    assert labels(save, ["[true]", "[false]", "[null]"]) == ["True", "False"]  # the last is unlabelled


VALUES = st.recursive(
    st.sampled_from(["a", "b", 0, 1, 0.5, 7, True, None]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "choices", "value", "taxonomy", "type"]), inner, max_size=2)
    ),
)


@given(st.lists(VALUES, min_size=1, max_size=4), st.sampled_from([json.dumps, repr]))
def test_no_structure_ever_becomes_a_class(values, write):
    try:
        meanings = LabelColumn(list(map(write, values)), str, ReadOptions()).meanings
    except GlyphError:
        return
    assert not set("".join(label for row in meanings.values() for label in row or ())) & set("[]{}")


def test_unlabelled_rows_leave_held_out_rows_and_row_numbers_right():
    rows = read_rows(CORPUS)
    mixed = [row for labelled in rows for row in (["", "ラベルのない文"], labelled)]
    assert "set aside 480 unlabelled rows" in glyph("baseline", write_rows("mixed.tsv", mixed), "-o", "mixed.npz").err
    glyph("baseline", CORPUS, "-o", "clean.npz")
    first, second = glyph("eval", "mixed.npz", "clean.npz", "--report", "json").json
    assert first["classes"] == second["classes"]
    assert "2, 961" in glyph("check", write_rows("twice.tsv", [*mixed, ["other", rows[0][1]]])).out


def test_new_data_takes_the_models_spelling(trained):
    shouted = write_rows("shouted.tsv", [(label.upper(), text) for label, text in read_rows(CORPUS)])
    assert glyph("eval", trained("fast"), "--data", shouted, "--report", "json").json[0]["accuracy"] > 0.9


@pytest.mark.parametrize("kind", ["glyph", "char-svm", "fasttext", "clcnn"])
def test_a_row_of_zeros_is_none_of_these_and_can_be_the_answer(kind):
    rows, wanted = read_rows(CORPUS), ("weather", "finance")
    random.Random(0).shuffle(rows)
    marked = [(text, *(str(int(label == name)) for name in wanted)) for label, text in rows]
    model = train(kind, write_rows("marked.tsv", marked, ("text", *wanted)), "model")
    answers = glyphcli.load(model).predict([text for _, text in rows])
    right = [answer == [label] * (label in wanted) for answer, (label, _) in zip(answers, rows, strict=True)]
    assert sum(right) > 0.8 * len(rows)
    assert glyph("eval", model, "--report", "json").json[0]["accuracy"] > 0.6
    if kind == "glyph":
        text = rows[answers.index([])][1]
        assert glyph("predict", model, "--rule", "descend", stdin=f"{text}\n").out == "\t\n"
        assert glyph("explain", model, text, "--json").json["score"] < 0.5
        assert "<html" in glyph("eval", model, "--report", "html").out
        assert "possibly none" in glyph("check", "marked.tsv").out


@pytest.mark.parametrize("options", [[], ["--label-separator", ""]])
def test_an_embedded_corpus_keeps_each_rows_labels(save, options):
    rows = [{"a|b": 1, "c": 1}, {"a|b": 0, "c": 1}, {"a|b": 0, "c": 0}]
    glyph(
        "embed", save("\n".join(json.dumps({"label": row, "text": "雨"}) for row in rows)), *options, "-o", "rows.npz"
    )
    assert read_corpus("rows.npz").labels == [("a|b", "c"), ("c",), ()]


def test_an_odd_cell_among_columns_of_yes_and_no_is_named(save):
    rows = "文,0,1\n文,1,NaN\n" * 10
    assert read_corpus(save(f"text,配送,返金\n{rows}")).labels[:2] == [("返金",), ("配送",)]
    with pytest.raises(GlyphError, match=r"line 22: .*配送.*not from 0 to 1"):
        read_corpus(save(f"text,配送,返金\n{rows}合計,10,10\n"))
