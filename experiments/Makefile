# The papers' tables. DATA is the folder of corpora (docs/benchmarks.md); the tables land in artifacts/.
GLYPH ?= glyph
DATA ?= ../data
NAMES := shimura-tables shimada-tables shimada-figure4 shimada-deep shimada-scarce

.DELETE_ON_ERROR:

all: $(NAMES:%=artifacts/%.md)

artifacts/%.md: %.yaml
	$(GLYPH) compare $< --data-dir "$(DATA)" --report markdown -o $@

artifacts/shimura-tables.md: artifacts/vectors.npz

artifacts/shimada-scarce.md: $(foreach corpus,headlines intents tnews,$(foreach rows,300 1500,artifacts/$(corpus)-$(rows).tsv))

# CORPUS-N.tsv has the header, and N rows at even distances.
artifacts/%.tsv:
	mkdir -p artifacts
	gzip -dc "$(DATA)/$(firstword $(subst -, ,$*))/train.tsv.gz" | awk -v count=$(lastword $(subst -, ,$*)) \
		'{ rows[NR] = $$0 } END { print rows[1]; for (n = 0; n < count; n++) print rows[2 + int(n * (NR - 1) / count)] }' > $@

# From other text than the folds test on.
artifacts/vectors.npz:
	$(GLYPH) train-vectors "$(DATA)/unlabelled/aozora.txt.gz" "$(DATA)/news/train.tsv.gz" --holdout 0 -o $@
