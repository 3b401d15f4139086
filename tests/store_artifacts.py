"""Store one small artifact of each kind in the current format, with what it predicts. Run once for each version."""

import json
import os
import tempfile
from pathlib import Path
from unittest import mock

from conftest import CORPUS, TOPICS, glyph, read_rows, write_rows
from made_up import blank, rows, save_encoder

import glyphcli
from glyphcli.artifacts import FORMAT_VERSION, load_artifact
from glyphcli.kinds import MODEL_KINDS
from glyphcli.models.clcnn import train as clcnn
from glyphcli.models.hybrid.network import train as train_network
from glyphcli.models.title import train as title

TEXTS = ["明日は雨の予報です", "ﾊﾟｽﾜ一ﾄﾞと株價", "한글 and 😀"]
STORED = Path(__file__).resolve().parent / "stored" / str(FORMAT_VERSION)
STEPS = """
render --font ipaexg.ttf --chars flat.tsv -o glyphs.npz
train-cae --glyphs glyphs.npz --dim 8 --epochs 20 --table codes.npz -o autoencoder.pt
embed flat.tsv --cae codes.npz -o embedded.npz
train flat.tsv --cae codes.npz --network -o hybrid.npz
train tree.tsv --cae codes.npz --fast -o hybrid-fast.npz
train half.tsv --cae codes.npz --fast --pretrained encoder -o hybrid-encoder.npz
train-clcnn embedded.npz -o clcnn.pt
train-clcnn embedded.npz --arch deep -o clcnn-deep.pt
train-vectors flat.tsv --dim 8 -o vectors.npz
train-title tree.tsv --vectors vectors.npz -o title.pt
baseline flat.tsv --method char-svm -o char-svm.npz
baseline tree.tsv --method lsi --topics 4 -o lsi.npz
baseline flat.tsv --method lda --topics 4 -o lda.npz
baseline flat.tsv --method fasttext -o fasttext.npz
"""

if __name__ == "__main__":
    STORED.mkdir(parents=True)
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch("glyphcli.nn.pretrained.encoder.has_quick_bfloat16", return_value=False),
        mock.patch.multiple(clcnn, _FILTERS=32, _DEEP_FILTERS=16, _DEEP_HIDDEN=16),
        mock.patch.object(train_network, "_FILTERS", 32),
        mock.patch.object(title, "FILTERS", 8),
        mock.patch.multiple("glyphcli.models.baselines.fast_text", _DIM=4, _FEWEST_BUCKETS=1_000),
    ):
        os.chdir(scratch)
        write_rows("flat.tsv", read_rows(CORPUS)[:24])
        write_rows("tree.tsv", read_rows(TOPICS)[:24])
        write_rows("half.tsv", rows(24, 0) + blank(rows(150, 1)) + [("", TEXTS[0])])
        save_encoder(Path("encoder"))
        expected = {}
        for step in STEPS.strip().splitlines():
            glyph(*step.split())
        for path in sorted([*Path().glob("*.npz"), *Path().glob("*.pt")]):
            artifact = load_artifact(path)
            artifact.meta.get("origin", {})["path"] = ""
            artifact.save(STORED / path.name)
            if artifact.kind in MODEL_KINDS:
                model = glyphcli.load(path)
                expected[path.name] = {"labels": model.predict(TEXTS), "scores": model.predict_proba(TEXTS).tolist()}
        os.chdir(STORED)
    Path("expected.json").write_text(json.dumps({"texts": TEXTS, "models": expected}, ensure_ascii=False), "utf-8")
