# Each target first sets up .venv if it must. Choose the Python with `make PYTHON=python3.13 ...`.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
# One worker a core. A file stays with one worker, since a notebook's cells share a kernel.
PYTEST := $(BIN)/pytest -n auto --dist loadfile

.PHONY: lab demo test test-browser lint setup

lab: $(READY)
	$(BIN)/rlcourse lab $(OPTIONS)

demo: $(READY)
	$(BIN)/rlcourse demo

test: $(READY)
	$(PYTEST) --nbval --durations=10 lectures solutions tests --ignore=tests/browser

test-browser: $(READY)
	$(PYTEST) tests/browser

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

setup: $(READY)

$(READY): requirements.txt pyproject.toml
	$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Python 3.11 or newer is needed')"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@
