PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
BENCHMARKS := $(shell grep -l __main__ benchmarks/*.py | sed 's|/|.|; s|\.py$$||')

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run install test lint pytest docs bench publish

run: $(INSTALLED)
	$(BIN)/faultsift run

install: $(INSTALLED)

# Bytecode halves each job's imports. pip would compile it on one core, and PYTHONDONTWRITEBYTECODE would forbid
# it later. Some packages ship files for other Python versions, which fail to compile and are never imported.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --constraint constraints.txt --editable ".[dev,dvc,molecules]"
	$(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib src || true
	touch $@

test: lint pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

pytest: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

docs: $(INSTALLED)
	$(BIN)/mkdocs serve

# FLAGS=--publish also rewrites the pages of figures. MIRROR names a folder with copies of the data sets.
bench: export FAULTSIFT_MIRROR = $(MIRROR)
bench: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	for name in $(BENCHMARKS); do $(BIN)/python -m $$name $(FLAGS) || exit; done
	$(if $(FLAGS),$(BIN)/python -m faultsift.reporting.markdown docs)

# Writes the committed results of the studies. It takes MIRROR too.
publish: $(INSTALLED)
	$(BIN)/faultsift run --preset full $(if $(MIRROR),--mirror "$(MIRROR)")
	$(BIN)/python -m faultsift.pipeline.publish results/full docs
