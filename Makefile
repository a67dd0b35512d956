PYTHON ?= python3
BIN = .venv/bin
LOWEST ?= build/lowest
SIDE_BY_SIDE = --numprocesses 2 --dist loadfile

.PHONY: run test test-lowest lint

run: .venv/installed
	$(BIN)/netdesign solve seville --out results/seville

test: .venv/installed-dev
	$(BIN)/pytest $(SIDE_BY_SIDE)

# The tests on the oldest versions that pyproject.toml allows. It needs uv.
test-lowest:
	uv venv --clear --python $(PYTHON) $(LOWEST)
	uv pip install --python $(LOWEST) --resolution lowest-direct --editable '.[dev]'
	$(LOWEST)/bin/pytest $(SIDE_BY_SIDE) $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
