"""`glyph read`, `model.read`, and `eval --stress`."""

import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import CORPUS, SAMPLES, TOPICS, TRAINERS, glyph, read_rows, refused, train, write_rows
from hypothesis import given
from hypothesis import strategies as st

import glyphcli
from glyphcli import GlyphClassifier
from glyphcli.spelling.disguises import disguised
from glyphcli.spelling.form_tables import converter, form_tables
from glyphcli.text.scripts import HIRAGANA, IDEOGRAPHS, TO_KATAKANA

# Model-written. Each is repeated with every opening, so that its words are well known.
SENTENCES = {
    "japanese": {
        "a": ["神社にお参りした", "科学の本を読んだ", "事故で死亡した", "学校で勉強する", "高橋さんに会った"],
        "b": [
            "パスワードを忘れた",
            "ログインできない",
            "エアコンが壊れた",
            "すごい雨が降るでしょう",
            "はい、そうです。",
        ],
    },
    "chinese": {
        "a": ["银行贷款利率下降", "股票市场今天上涨", "我们谁都不后悔", "请加微信联系客服"],
        "b": ["足球比赛明天开始", "这个电影很好看", "学生在学校学习", "好的，谢谢。"],
    },
    "korean": {
        "a": ["한국 경제가 성장했다", "주식 시장이 상승했다", "은행 금리가 내렸다"],
        "b": ["축구 경기에서 이겼다", "닭고기 요리를 먹었다", "영화가 정말 좋다"],
    },
}
OPENINGS = {
    "japanese": "今日 昨日 私は また もう",
    "chinese": "今天 听说 现在 但是 其实",
    "korean": "오늘 어제 다시 이제 또",
}


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder, paths = tmp_path_factory.mktemp("readers"), {}
    for language, labels in SENTENCES.items():
        space, openings = " " * (language == "korean"), ["", *OPENINGS[language].split()]
        rows = [
            (label, space.join([first, second, text]).strip().replace("  ", " "))
            for label, texts in labels.items()
            for text in texts
            for first in openings
            for second in openings
        ]
        paths[language] = train(
            "fast", write_rows(folder / f"{language}.tsv", rows), folder / f"{language}.npz", "--holdout", 0
        )
    return paths


@pytest.mark.parametrize(
    ("language", "typed", "meant", "kinds"),
    [
        ("japanese", "學校で勉強する", "学校で勉強する", "form"),
        ("japanese", "学\ufe00校\u200bで勉\u2060強する", "学校で勉強する", "form"),
        ("japanese", "ロク゛インて゛きない", "ログインできない", "form"),
        ("japanese", "ぱすわーどヲ忘レタ", "パスワードを忘れた", "kana"),
        ("japanese", "すごい雨が降るでせう", "すごい雨が降るでしょう", "kana"),
        ("japanese", "高橋さんに會つた", "高橋さんに会った", "form kana"),
        ("japanese", "パスワ一ドを忘れた", "パスワードを忘れた", "lookalike"),
        ("japanese", "工アコソが壊れた", "エアコンが壊れた", "lookalike"),
        ("japanese", "す ご い 雨 が 降 る", "すごい雨が降る", "filler"),
        ("japanese", "すごーーい雨がぁぁ降る", "すごい雨が降る", "filler"),
        ("japanese", "は★い★、そ★う★で★す。", "はい、そうです。", "filler"),
        ("japanese", "ネ申社にお参りした", "神社にお参りした", "join"),
        ("japanese", "禾斗学の本を読んだ", "科学の本を読んだ", "join"),
        ("japanese", "事故でタヒ亡した", "事故で死亡した", "join"),
        ("japanese", "禾.斗.学.の.本.を.読.ん.だ", "科学の本を読んだ", "filler join"),
        ("chinese", "銀行貸款利率下降", "银行贷款利率下降", "form"),
        ("chinese", "钅艮行贷款禾刂率下降", "银行贷款利率下降", "join"),
        ("chinese", "艮行贷款禾率下降", "银行贷款利率下降", "part"),
        ("chinese", "请家威信联系客服", "请加微信联系客服", "sound"),
        ("chinese", "好😀的😀，谢✨谢。", "好的，谢谢。", "filler"),
        ("korean", "ㅎㅏㄴㄱㅜㄱ ㄱㅕㅇㅈㅔ가 성장했다", "한국 경제가 성장했다", "join"),
        ("korean", "ㄷㅏㄹㄱ고기 요리", "닭고기 요리", "join"),
        ("korean", "영ㅎㅗㅏ가 정말 좋다", "영화가 정말 좋다", "join"),
        ("korean", "쭈식 씨장잉 상승했따", "주식 시장이 상승했다", "sound"),
        ("korean", "은.행.금.리.가.내.렸.다", "은행 금리가 내렸다", "filler"),
    ],
)
def test_each_disguise_is_read_named_and_classified_as_what_was_meant(language, typed, meant, kinds, models):
    (row,) = glyph("read", models[language], "--format", "jsonl", stdin=typed).rows
    assert row["text"] == meant and {edit["kind"] for edit in row["edits"]} == set(kinds.split())
    assert all(typed[edit["start"] : edit["end"]] == edit["typed"] for edit in row["edits"])
    model = glyphcli.load(models[language])
    assert model.read([typed]) == [meant] and model.predict([typed]) == model.predict([meant])


@pytest.mark.parametrize("filler", [*" .,、・-_/*|~★♪○😀🥹x1丶のㅋ\u3000\t\u0336", "...", "❤️", " * "])
def test_any_character_can_be_a_filler(filler, models):
    assert glyphcli.load(models["japanese"]).read([filler.join("パスワードを忘れた")]) == ["パスワードを忘れた"]


RIGHT = [
    "090-1234-5678",
    "電話は090-1234-5678まで",
    "注文番号 A-1023-B の件で、1,980円（税込）です",
    "https://example.com/a-b_c?x=1&y=2 を見て",
    "Hello, World! This is a pen. I like it.",
    "私は力士です",
    "鬼怒川温泉で齋藤さんと薔薇を見た",
    "東京・大阪・名古屋・福岡・札幌",
    "ＡＢＣのｽｰﾌﾟとWi-Fi㍿",
    "❤️好き👨‍👩‍👧 1️⃣ 🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
    "می\u200cخواهم",
    "좋아 ㅋㅋㅠㅠ",
    "か\u3099き",
    "家族👨\u200d👩\u200d👧\u200d👦で旅行",
    "ありがとう(^_^)/ (´・ω・`)",
    "U.S.A.の天気",
    "赤、青、黄、緑、白、黒",
    "1、2、3、4、5",
    "1 + 2 = 3, 4 × 5 = 20",
    "天気\t明日は雨\t2027-01-04",
    "",
    " \t",
]


@pytest.mark.parametrize("text", RIGHT)
def test_right_text_is_left_alone(text, trained):
    assert glyphcli.load(trained("glyph")).read([text]) == [text]


def test_new_clean_text_is_left_alone_even_on_other_topics(trained):
    texts = [text for name in ("topics", "topics-coarse") for _, text in read_rows(SAMPLES / f"{name}.tsv")]
    assert np.mean(np.equal(glyphcli.load(trained("glyph")).read(texts), texts)) >= 0.995


def test_all_but_the_edit_stays_as_typed(models):
    typed = "ＯＫ㍿ Wi-Fi ｽｰﾌﾟ…ﾊﾟｽﾜ一ﾄﾞを忘れた 090-1234"
    assert glyph("read", models["japanese"], stdin=typed).out == typed.replace("一", "ー") + "\n"


@pytest.mark.parametrize(
    ("filler", "code"),
    [
        (".", "3.5"),
        (".", "www.example.com"),
        ("/", "https://a.jp/b/c"),
        ("-", "090-1234-5678"),
        (" ", "I am a cat"),
        ("★", "1,980"),
    ],
)
def test_a_code_keeps_the_mark_that_is_the_filler_around_it(filler, code, models):
    typed = filler.join("パスワードを忘れた") + code + filler.join("ログインできない")
    assert glyphcli.load(models["japanese"]).read([typed]) == [f"パスワードを忘れた{code}ログインできない"]


def test_laughter_is_no_loose_final_and_no_filler(models):
    typed = ["영화가 정말 좋다ㅋㅋㅋㅋ", "ㅎㅏㄴㄱㅜㄱ 경제 하ㄴㄴ"]
    assert glyphcli.load(models["korean"]).read(typed) == [typed[0], "한국 경제 하ㄴㄴ"]


def test_an_old_form_proves_nothing_about_the_rare_words_beside_it(trained):
    assert glyphcli.load(trained("glyph")).read(["マット・デイモン主演の會社"]) == ["マット・デイモン主演の会社"]


def test_every_traditional_character_equals_its_simplified_one_whatever_files_lie_around():
    Path("t2s.json").write_text("{}")
    tables = form_tables.__wrapped__()
    folded = dict(zip(map(chr, tables["points"]), map(chr, tables["folded"]), strict=True))
    simplified = converter("t2s")
    assert simplified("並") == "并"
    for old in map(chr, IDEOGRAPHS):
        assert folded.get(old, old) == folded.get(simplified(old), simplified(old))


def test_japanese_without_kana_is_not_taken_for_chinese():
    disguises = dict(disguised(["東京都渋谷区", "広島県呉市", "斎藤沢子"] * 2, 0))
    assert "sound-alikes" not in disguises and disguises["old or other forms"][1].startswith("廣島縣")


def test_a_disguise_deep_in_a_long_text_is_read(trained):
    clean = "".join(text for _, text in read_rows(CORPUS)[:40])
    (meant,) = glyphcli.load(trained("glyph")).read([f"{clean}パスワ一ドで口グイソ{clean}"])
    before, after = meant.split("パスワードでログイン")
    assert before.startswith(clean[:-64]) and after.endswith(clean[64:])


AWKWARD = "パスワ一ド★ ゛ﾞｶ㍿…İΣ\u200b\u200d\ufe0f\u3099\u0301ㅎㅏㄴㅠ하\u1100\u1161米斗Aa1\0\ud800\n"


@given(st.lists(st.text(AWKWARD, max_size=90), max_size=4), st.sampled_from(["japanese", "korean"]))
def test_edits_are_in_order_and_do_not_depend_on_the_batch(models, texts, language):
    model = glyphcli.load(models[language])
    for text, edits in zip(texts, model.edits(texts), strict=True):
        assert edits == model.edits([text])[0]
        places = [place for edit in edits for place in (edit.start, edit.end)]
        assert places == sorted(places) and all(edit.typed == text[edit.start : edit.end] != "" for edit in edits)


def test_a_line_goes_out_for_each_line_or_row_that_comes_in(models):
    lines = ["學校で勉強する", "", "a\tb\x1b[2J"]
    assert glyph("read", models["japanese"], stdin="\n".join(lines)).out.split("\n") == [
        "学校で勉強する",
        *lines[1:],
        "",
    ]
    Path("new.csv").write_text('id,text\n7,"學校で\n勉強する"\n8,\x1b\n', "utf-8")
    assert glyph("read", models["japanese"], "new.csv").out == "学校で\\n勉強する\n\x1b\n"
    glyph("read", models["japanese"], "new.csv", "-o", "read.jsonl")
    assert Path("read.jsonl").read_text("utf-8").startswith('{"id": "7", "text": "学校で\\n勉強する", "edits": [{')
    assert "also an input" in refused("read", models["japanese"], "new.csv", "--format", "text", "-o", "new.csv")


def test_a_terminal_does_not_obey_the_text(models):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "glyphcli", "read", models["japanese"]]
    subprocess.run(command, input=b"a\x1b[2J", stdout=theirs, check=True)
    assert os.read(ours, 99).strip() == rb"a\x1b[2J"
    os.close(ours), os.close(theirs)


def test_a_model_without_a_reader_says_how_to_get_one(trained):
    for model in (trained("char-svm"), train("fast", CORPUS, "blind", "--no-lookalikes")):
        assert "glyph train" in refused("read", model)


def test_a_stored_model_reads_without_the_tables_libraries(models):
    script = (
        f"import sys, glyphcli; model = glyphcli.load({str(models['chinese'])!r});"
        f"assert model.read([{'請家威信聯繫客服'!a}]) == [{'请加微信联系客服'!a}];"
        "assert not {'opencc', 'pypinyin', 'numba', 'PIL'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_training_texts_spelling_is_the_one_that_is_read():
    texts = [first + text for first in ("", "今天", "聽說", "現在") for text in ("學生在學校學習", "銀行貸款利率下降")]
    assert GlyphClassifier(fast=True).fit(texts * 5, list("ab") * 20).read(["学生在学校学习"]) == ["學生在學校學習"]


def test_spelling_is_no_cue_for_a_class():
    """In training, all finance rows are in old spelling."""
    labels, texts = zip(*read_rows(CORPUS), strict=True)
    old = dict(disguised(list(texts), 0))["old or other forms"]
    mixed = [old[row] if label == "finance" else texts[row] for row, label in enumerate(labels)]
    trained_on = (GlyphClassifier(fast=True).fit(each[:400], labels[:400]) for each in (texts, mixed))
    usual, skewed = (np.mean(model.predict(old[400:]) == labels[400:]) for model in trained_on)
    assert skewed >= usual - 0.015 > 0.8


@pytest.mark.parametrize(
    ("other", "count", "options"), [("katakana", 90, []), ("katakana", 300, ["--time-column", "day"]), ("t2s", 500, [])]
)
def test_labels_that_are_about_spelling_are_learnt(other, count, options):
    to_katakana = {ord(kana): ord(kana) + TO_KATAKANA for kana in HIRAGANA}
    respell = converter("t2s") if other == "t2s" else lambda text: text.translate(to_katakana)
    texts = [text for _, text in read_rows(CORPUS) if respell(text) != text][:count]
    labelled = [("ab"[nth % 2], respell(text) if nth % 2 else text, str(nth)) for nth, text in enumerate(texts)]
    command = "train", write_rows("corpus.tsv", labelled, ("label", "text", "day")), "--holdout", 0.3, *options
    assert "Spelling alone" in glyph(*command, "-o", "usual").err
    glyph(*command, "--no-lookalikes", "-o", "unfolded")
    usual, unfolded = glyph("eval", "usual", "unfolded", "--report", "json").json
    assert usual["accuracy"] == unfolded["accuracy"] > 0.7


def test_a_list_finds_the_entry_that_looks_like_the_text():
    """No character of the typed name is right, and the entries differ only in their order."""
    generator, alike = random.Random(0), str.maketrans("カエロニタトハ", "力工口二夕卜八")
    names = sorted({"".join(generator.choices("カエロニタトハ", k=6)) for _ in range(150)})
    estimator = GlyphClassifier(fast=True).fit(names, names)
    assert estimator.model_.artifact.meta["members"] == ["ngrams", "nearest"]
    assert estimator.score([name.translate(alike) for name in names], names) > 0.95
    damaged = [f"{name[:2]}印{name[2:5]}".translate(alike) for name in names]
    assert estimator.score(damaged, names) > 0.85


def test_explain_shows_joins_and_drops(models):
    typed = "ネ申社\u200bに★お★参★り★し★た"
    shown = glyph("explain", models["japanese"], typed).out
    assert all(each in shown for each in ("ネ申 as 神", "★ dropped", "U+200B dropped"))
    edits = glyph("explain", models["japanese"], typed, "--json").json["edits"]
    assert edits[0] == {"start": 0, "end": 2, "typed": "ネ申", "read": "神", "kind": "join"}


def stress(*arguments):
    return {
        (row["model"], row["disguise"]): row for row in glyph("eval", *arguments, "--stress", "--report", "json").json
    }


@pytest.mark.parametrize("kind", TRAINERS)
def test_any_model_can_be_stressed(kind, trained):
    rows, (clean,) = stress(trained(kind)), glyph("eval", trained(kind), "--report", "json").json
    assert rows[str(trained(kind)), None] == clean and len(rows) == 10
    model, disguise = glyphcli.load(trained(kind)), "the other kana"
    labels, texts = zip(*(read_rows(CORPUS)[row] for row in model.artifact.arrays["held_out"]), strict=True)
    right = np.equal(model.predict(dict(disguised(list(texts), 0))[disguise]), labels)
    assert rows[str(trained(kind)), disguise]["accuracy"] == pytest.approx(right.mean())


@pytest.mark.parametrize(
    ("language", "own"),
    [
        ("japanese", {"the other kana", "stretched vowels", "split characters", "old or other forms"}),
        ("chinese", {"sound-alikes", "shared parts", "split characters", "old or other forms"}),
        ("korean", {"sound-alikes", "loose jamo"}),
    ],
)
def test_each_language_gets_its_disguises_and_the_reader_undoes_them(language, own, models):
    texts = [text for texts in SENTENCES[language].values() for text in texts] * 5
    disguises = dict(disguised(texts, 0))
    assert own | {"invisible characters", "look-alikes", "fillers", "OCR"} <= set(disguises)
    assert ("the other kana" in disguises) == (language == "japanese")
    assert disguises == dict(disguised(texts, 0)) != dict(disguised(texts, 1))
    for name in disguises.keys() - {"OCR"}:
        assert np.mean(np.equal(glyphcli.load(models[language]).read(disguises[name]), texts)) > 0.8, name


def test_stress_sets_models_side_by_side_in_every_report(trained):
    both = trained("glyph"), trained("char-svm")
    ours, theirs = (stress(*both)[str(model), "the other kana"]["accuracy"] for model in both)
    assert ours > theirs + 0.15
    line = next(line for line in glyph("eval", *both, "--stress").out.splitlines() if "the other kana" in line)
    assert line.split()[-4::2] == [f"{100 * ours:.1f}", f"{100 * theirs:.1f}"]
    for form in ("markdown", "csv", "html"):
        assert "the other kana" in glyph("eval", *both, "--stress", "--report", form).out
    assert "+ the other kana" in glyph("eval", both[1], "--stress", "--fail-under", theirs + 0.01, code=1).err
    assert "Micro-F1 on" in glyph("eval", trained("fast", TOPICS), "--stress").out


def test_the_demo_shows_a_real_difference(trained):
    both = trained("glyph"), trained("char-svm")
    ours, theirs = glyph("eval", *both, "--data", SAMPLES / "disguised.tsv", "--report", "json").json
    assert ours["accuracy"] > theirs["accuracy"] + 0.15
