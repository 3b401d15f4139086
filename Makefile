# `make demo` and `make test` set up all that they need in .venv.
PYTHON ?= python3
BIN := .venv/bin
GLYPH := $(abspath $(BIN))/glyph
INSTALLED := .venv/.installed
FRESH_KERNELS := .venv/.kernels
EMPTY_KERNEL_CACHE := find glyphcli -name '*.nb[ic]' -delete
PIP_INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
OLDEST := .venv-oldest
LIGHT := .venv-light
# The folder of corpora for `make benchmark` and `make reproduce`; see docs/benchmarks.md.
DATA ?= data

.PHONY: install kernels demo test lint pytest test-oldest test-light codes pictures benchmark reproduce
.DELETE_ON_ERROR:

install: $(INSTALLED)

kernels: $(FRESH_KERNELS)

# The light install's libraries come first, so that one core compiles the kernels while the other unpacks the rest.
# pip would compile the libraries on one core, with their tests and every architecture that transformers knows.
# As for pip, a file that is written for a later Python is no failure.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	sed -n 's/^    "\(.*\)",$$/\1/p' light/pyproject.toml > .venv/light.txt
	$(PIP_INSTALL) --requirement .venv/light.txt
	$(EMPTY_KERNEL_CACHE)
	$(BIN)/python -m glyphcli train samples/corpus.tsv --quiet -o .venv/first.npz & \
		$(PIP_INSTALL) --editable ".[dev]" && wait
	$(BIN)/python -m compileall -qq -j 0 -x '/tests/|/transformers/models/(?!auto/|bert/)' .venv/lib || true
	touch $@ $(FRESH_KERNELS)

# numba's cache watches only a kernel's own file, and not those of the kernels that it calls.
$(FRESH_KERNELS): $(shell grep -rlE --include='*.py' '[@_]kernel|intrinsic' glyphcli) | $(INSTALLED)
	$(EMPTY_KERNEL_CACHE)
	touch $@

demo: $(FRESH_KERNELS)
	$(MAKE) --no-print-directory -C samples GLYPH="$(GLYPH)" demo

test: $(INSTALLED)
	$(MAKE) --no-print-directory --jobs 2 lint pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Two processes of one thread are quicker than one of two. The tests of threads set their own limit.
pytest: $(FRESH_KERNELS)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

# The tests with every dependency at exactly its lower bound. Those releases need Python 3.11.
test-oldest: $(OLDEST)/bounds.txt
	$(OLDEST)/bin/pytest -q

$(OLDEST)/bounds.txt: pyproject.toml
	$(PYTHON) -m venv --clear $(OLDEST)
	sed -n 's/^    "\(.*\)>=\(.*\)",$$/\1==\2/p' $< > $@
	$(OLDEST)/bin/pip install --quiet --requirement $@ --editable . gunicorn hypothesis pytest

# The light install, in an environment of its own: it must fit in 500 MB, and run the README's three commands.
test-light:
	$(PYTHON) -m venv --clear $(LIGHT)
	$(LIGHT)/bin/pip install --quiet --no-compile ./light
	cd $(LIGHT) && bin/glyph train ../samples/tickets.xlsx -o model.npz && bin/glyph eval model.npz --precision 0.95 \
		&& bin/glyph predict model.npz ../samples/tickets.xlsx --precision 0.95 -o routed.xlsx
	du -sk $(LIGHT) | awk '{ size = $$1 * 1024 / 1e6; print int(size), "MB"; exit size > 500 }'

# The built-in tables of codes and of parts. Needs Debian's fonts-noto-cjk and fonts-symbola; see fonts/README.md.
codes: $(INSTALLED)
	$(BIN)/glyph render --font NotoSansCJK-Regular.ttc --font DejaVuSans.ttf --font Symbola \
		--chars all -o build/all.glyphs.npz
	$(BIN)/glyph train-cae --glyphs build/all.glyphs.npz -o build/all.cae.pt --table glyphcli/glyphs/data/codes.npz
	$(BIN)/python -m glyphcli.glyphs.find_parts build/all.glyphs.npz

pictures: $(INSTALLED)
	$(MAKE) --no-print-directory -C samples GLYPH="$(GLYPH)" pictures
	cp samples/artifacts/explain.png docs/pictures/

benchmark: $(FRESH_KERNELS)
	$(BIN)/pip install --quiet --constraint constraints.txt setfit
	$(BIN)/python -m benchmarks "$(DATA)"

reproduce: $(FRESH_KERNELS)
	$(MAKE) --no-print-directory -C experiments GLYPH="$(GLYPH)" DATA="$(abspath $(DATA))"
