# The papers' tables. DATA is the folder of corpora (docs/benchmarks.md); the tables land in artifacts/.
GLYPH ?= glyph
DATA ?= ../data
NAMES := shimura-tables shimada-tables shimada-figure4 shimada-deep

.DELETE_ON_ERROR:

all: $(NAMES:%=artifacts/%.md)

artifacts/%.md: %.yaml
	$(GLYPH) compare $< --data-dir "$(DATA)" --report markdown -o $@

artifacts/shimura-tables.md: artifacts/vectors.npz

# From other text than the folds test on.
artifacts/vectors.npz:
	$(GLYPH) train-vectors "$(DATA)/unlabelled/aozora.txt.gz" "$(DATA)/news/train.tsv.gz" --holdout 0 -o $@
