# Every target does its own set-up. Without make, see the README for the same steps.
PYTHON ?= python3
BIN := .venv/bin
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
INSTALL_TORCH = $(BIN)/python -m pip install --no-deps $(shell grep '^torch==' requirements.txt)
# Compiled first, since the tests start many processes, which may not be allowed to cache bytecode themselves.
PYTEST = $(BIN)/python -m compileall -q g2g_core pages && $(BIN)/pytest --numprocesses=auto --dist=worksteal

.PHONY: run test test-quick lint format browser postgresql nginx

run: .venv/.installed
	$(BIN)/g2g demo $(ARGS)

test: .venv/.installed-dev browser postgresql nginx
	$(PYTEST) $(ARGS)

test-quick: .venv/.installed-dev browser
	$(PYTEST) -m "not slow" $(ARGS)

lint: .venv/.installed-dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

format: .venv/.installed-dev node_modules/.installed
	$(BIN)/ruff format .
	$(BIN)/python -m pages.editor.declarations
	npm run --silent format

browser: .venv/.installed-dev
	$(BIN)/python tests/browser/chromium.py

postgresql: .venv/.installed-dev
	$(BIN)/python -m tests.postgres

nginx: .venv/.installed-dev
	$(BIN)/python -m tests.nginx

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
# On Linux, PyPI has only the CUDA build. One that is installed, or in a folder that pip knows, needs no index.
ifeq ($(shell uname -s)$(GPU),Linux)
	$(INSTALL_TORCH) --no-index 2>/dev/null || $(INSTALL_TORCH)+cpu --index-url $(TORCH_INDEX) \
	|| echo "The CPU build of torch cannot be had, so the CUDA build follows: several GB more. Ctrl+C stops it."
endif
	$(BIN)/python -m pip install -r requirements.txt -e .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/python -m pip install -r requirements-dev.txt
	touch $@

node_modules/.installed: package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@
