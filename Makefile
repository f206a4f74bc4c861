PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/has-orepan
	$(BIN)/orepan mine src/orepan/datasets/penguins.csv

test: .venv/has-test
	$(BIN)/orepan warm
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-orepan: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-test: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]' --editable examples/orepan-hellinger
	touch $@

.venv/has-lint: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[lint]'
	touch $@
