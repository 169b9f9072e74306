# Each target sets up what it needs in .venv, from requirements.lock. Only Python 3.11+ and make are needed.
PYTHON ?= python3
BIN := .venv/bin
# The install compiles nothing, so with this set every new process would compile TensorFlow again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lock

run: .venv/installed
	$(BIN)/gapcoref run demo --restart

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

# After a change to the dependencies in pyproject.toml. Needs uv.
lock:
	uv pip compile pyproject.toml --extra spacy --extra parquet --extra ray --group dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file requirements.lock
