PYTHON ?= python3
BIN := .venv/bin

.PHONY: run demo test format bench screenshots clean

run: .venv/.app
	@$(BIN)/memtui

demo: .venv/.app
	@$(BIN)/memtui demo

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright --pythonpath $(BIN)/python
	$(BIN)/pytest -q -n auto

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# Timed on a regular install, as users have it. An editable one starts more slowly.
bench:
	test -d .venv-bench || $(PYTHON) -m venv .venv-bench
	rm -rf build
	.venv-bench/bin/pip install --quiet .
	.venv-bench/bin/python bench/run.py $(SIZES)

screenshots: .venv/.app
	$(BIN)/python screenshots/generate.py

clean:
	rm -rf .venv .venv-bench build dist *.egg-info

.venv/.app: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "memtui needs Python 3.11 or newer: make PYTHON=python3.12")'
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev: .venv/.app
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
