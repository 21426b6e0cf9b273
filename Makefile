PYTHON ?= python3
PROFILE ?= paper
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
VENV := .venv/$(BIN)

BENCH := .venv-bench/$(BIN)
# efm needs PyTorch. See CONTRIBUTING.md for the small CPU build.
TORCH ?= torch==2.13.0
ONLY ?= tuning memetic_tuner rivals rule_selection local_search parallel_models inference regression classification \
	landsat_peers own_data book_build

.PHONY: book pdf publish test lint bench

book: .venv/installed
	$(VENV)/fuzzyrepro build --profile $(PROFILE)

pdf: .venv/installed
	$(VENV)/fuzzyrepro build --profile $(PROFILE) --pdf

publish: book
	$(VENV)/python .ci/publish.py _build

test: lint
	$(VENV)/pytest

lint: .venv/installed
	$(VENV)/ruff check .
	$(VENV)/ruff format --check .
	$(VENV)/mypy

bench: .venv-bench/peers
	for name in $(ONLY); do \
		PATH="$(CURDIR)/$(BENCH):$$PATH" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
			$(BENCH)/python benchmarks/$$name.py || exit 1; \
	done

.venv-bench/peers: .venv-bench/installed benchmarks/requirements.txt
	$(BENCH)/python -m pip install --quiet $(TORCH)
	$(BENCH)/uv pip install --python $(BENCH)/python --compile-bytecode -r benchmarks/requirements.txt
	touch $@

%/installed: pyproject.toml uv.lock
	$(PYTHON) -m venv $*
	$*/$(BIN)/python -m pip install --quiet uv
	UV_PROJECT_ENVIRONMENT=$* $*/$(BIN)/uv sync --frozen --inexact --compile-bytecode \
		--python $*/$(BIN)/python
	touch $@
