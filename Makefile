PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements.lock

.PHONY: run install test lock

run: install
	$(BIN)/relprior reproduce

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2 -rfEs

# PyTorch goes first and alone, so that no other package chooses its build.
.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(INSTALL) "$$(grep '^torch==' requirements.lock)"
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@

# Resolves everything afresh but PyTorch, whose pin is changed by hand.
lock:
	$(PYTHON) -m venv --clear build/lock
	build/lock/bin/pip install --quiet "$$(grep '^torch==' requirements.lock)"
	build/lock/bin/pip install --quiet --editable '.[dev]'
	build/lock/bin/pip list --format freeze --exclude-editable --exclude pip \
		| sed 's/+cpu$$//' > build/requirements.lock
	mv build/requirements.lock requirements.lock
