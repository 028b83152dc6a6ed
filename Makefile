# Each target sets up the environment that it needs, from Python 3.11+ alone.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Two test workers whose BLAS threads spin on the same cores are many times slower.
ONE_BLAS_THREAD = OPENBLAS_NUM_THREADS=1

.PHONY: demo test test-released test-lowest lint docs bench

demo: $(VENV)/.has-core
	$(BIN)/novikoff check examples/iris.csv --target species
	$(BIN)/novikoff check examples/wdbc.csv --target diagnosis --certificate $(VENV)/wdbc-proof.json
	$(BIN)/novikoff verify $(VENV)/wdbc-proof.json examples/wdbc.csv

test: $(VENV)/.has-test
	$(ONE_BLAS_THREAD) $(BIN)/python -m pytest -q -n 2 --dist loadfile

lint: $(VENV)/.has-lint $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-docs $(VENV)/.has-test
	$(BIN)/sphinx-build -q -W --keep-going docs build/html
	$(BIN)/python -m pytest -q --doctest-glob="*.md" docs README.md --ignore-glob="docs/*.py"

bench: $(VENV)/.has-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

# What earlier releases stored, if it lies beside the clone.
test-released: $(VENV)/.has-test
	if [ -f ../shared/released/check.py ]; then $(BIN)/python ../shared/released/check.py; fi

# The tests again, on the oldest versions that pyproject.toml allows.
test-lowest: | $(BIN)/python
	$(BIN)/python -m pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(VENV)-lowest
	$(BIN)/uv pip install -q --python $(VENV)-lowest --resolution lowest-direct -e ".[test]"
	$(ONE_BLAS_THREAD) NUMBA_CACHE_DIR=$(abspath $(VENV))-lowest/numba $(VENV)-lowest/bin/python -m pytest -q -n 2 --dist loadfile

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
