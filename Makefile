# Each target sets up what it needs in .venv, from requirements.lock.
# Only make and Python 3.11 to 3.13 are needed.
PYTHON ?= python3
BIN := .venv/bin
# The locked h5py has no wheel for Python 3.14.
OTHER_PYTHON := requirements.lock is for Python 3.11 to 3.13. Name one of those, as in: make test PYTHON=python3.13
# The install compiles nothing, so with this set every new process would compile TensorFlow again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-quick test-splitters pipeline lock

run: .venv/installed
	$(BIN)/gapcoref run demo --restart

test: .venv/installed pipeline
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# The readers, the scorer, the decoder and the settings. Offline, so that a test that downloads fails here.
QUICK := tests/data_prep tests/eval tests/docs/test_links.py \
	$(addprefix tests/e2e_coref/test_,constraints.py decoding.py jobs.py names.py) \
	$(addprefix tests/gapcoref/test_,experiments.py resumable.py scoring.py)

test-quick: .venv/installed
	HF_HUB_OFFLINE=1 $(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow" $(QUICK)

# The examples of docs/search.md. Their libraries bring some fifty packages, so they get a folder of their own.
test-splitters: .venv/installed
	$(BIN)/python -m pip install --quiet --upgrade --target .venv/splitters langchain-text-splitters llama-index-core
	PYTHONPATH=.venv/splitters $(BIN)/pytest tests/docs -k search

.venv/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info[:2] <= (3, 13) or sys.exit("$(OTHER_PYTHON)")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

pipeline: .venv/installed
	$(BIN)/python tests/fetch_pipeline.py

# After a change to the dependencies in pyproject.toml. Needs uv.
lock:
	uv pip compile pyproject.toml --extra spacy --extra parquet --extra ray --extra serve --group dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file requirements.lock
