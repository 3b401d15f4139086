# Example pipelines. Every step names its inputs and its output, so Make rebuilds only what changed.
GLYPH ?= glyph
A := artifacts
DISGUISED := サ一バ一の工★ラ★一で言殳定が消えた

.PHONY: demo paper titles pictures
.DELETE_ON_ERROR:

# The recommended model beside a scikit-learn SVM: on held-out rows, clean and in each disguise; then on disguised phrases.
demo: $(A)/model.npz $(A)/svm.npz
	$(GLYPH) eval $^ --no-per-class --stress
	$(GLYPH) eval $^ --data disguised.tsv --no-per-class
	echo '$(DISGUISED)' | $(GLYPH) read $(A)/model.npz
	echo '$(DISGUISED)' | $(GLYPH) predict $(A)/svm.npz
	$(GLYPH) explain $(A)/model.npz '$(DISGUISED)'

$(A)/model.npz: corpus.tsv
	$(GLYPH) train $< -o $@

$(A)/svm.npz: corpus.tsv
	$(GLYPH) baseline $< --method char-svm -o $@

# The first paper, from the font onwards.
paper: $(A)/clcnn.pt
	$(GLYPH) eval $< --report table

$(A)/glyphs.npz: corpus.tsv
	$(GLYPH) render --font ipaexg.ttf --chars jis --chars $< --sheet $(A)/glyphs.png -o $@

$(A)/cae.pt: $(A)/glyphs.npz
	$(GLYPH) train-cae --glyphs $< --dim 64 -o $@

$(A)/embedded.npz: corpus.tsv $(A)/cae.pt
	$(GLYPH) embed $< --cae $(A)/cae.pt -o $@

$(A)/clcnn.pt: $(A)/embedded.npz
	$(GLYPH) train-clcnn $< --wildcard 0.2 -o $@

# The second paper: vectors, a coarse model, and a two-level multi-label model fine-tuned from it.
titles: $(A)/fine.pt
	$(GLYPH) eval $< --report table

$(A)/vectors.npz: corpus.tsv topics.tsv topics-coarse.tsv
	$(GLYPH) train-vectors $^ -o $@

$(A)/coarse.pt: topics-coarse.tsv $(A)/vectors.npz
	$(GLYPH) train-title $< --vectors $(A)/vectors.npz -o $@

$(A)/fine.pt: topics.tsv $(A)/coarse.pt
	$(GLYPH) train-title $< --fine-tune $(A)/coarse.pt -o $@

pictures: $(A)/model.npz
	$(GLYPH) explain $< '$(DISGUISED)' -o $(A)/explain.png
