# Python 3.11 or later and make are all that is needed: the rest is installed on first use.
PYTHON ?= python3
BIN := .venv/bin
COMPILE := $(BIN)/python -m compileall -q schemas processors streams

.PHONY: demo test lint format contract benchmark install

demo: .venv/.product
	$(BIN)/citestream demo

# Three at a time even on two cores: many tests wait out a timeout.
test: .venv/.dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

contract: .venv/.product
	$(BIN)/python -m citestream.schemas.asyncapi docs/contract

benchmark: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

install: .venv/.dev

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.product: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	$(COMPILE)
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	$(COMPILE)
	touch $@ .venv/.product
