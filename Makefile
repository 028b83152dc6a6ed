# Each target sets up the environment that it needs, from Python 3.11+ alone.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/.has-core
	$(BIN)/novikoff check examples/iris.csv --target species
	$(BIN)/novikoff check examples/wdbc.csv --target diagnosis --certificate $(VENV)/wdbc-proof.json
	$(BIN)/novikoff verify $(VENV)/wdbc-proof.json examples/wdbc.csv

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -q -n 2

lint: $(VENV)/.has-lint $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
