PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
# The torch extra is 5 GB, and serving needs it only to index on a GPU. TORCH=yes or no overrules.
TORCH ?= $(shell nvidia-smi -L >/dev/null 2>&1 && echo yes)
INSTALLED := .venv/installed$(if $(filter yes,$(TORCH)),-torch)

# Quoted so that a name with spaces stays whole; likeness expands a leading ~ itself.
run: $(INSTALLED)
	$(BIN)/likeness serve --port $(PORT) $(if $(PHOTOS),"$(PHOTOS)")

install: $(INSTALLED)

# Most tests wait for a server or a command, so several at once keep even two cores busy.
PARALLEL ?= --numprocesses 3 --dist loadfile

# Training's tests import torch, which must not share a process with FAISS.
test: .venv/installed-test
	$(BIN)/pytest $(TESTS) $(PARALLEL) --ignore tests/indexer/training
	$(BIN)/pytest $(TESTS) tests/indexer/training

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-test .venv/installed-benchmarks

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Likeness needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[$*]'
	@touch $@ .venv/installed

.PHONY: run install test lint benchmarks
