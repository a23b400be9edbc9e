# Needs only Python 3.11 or later. attnsim installs its compilers and simulators on first use.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check
# pip compiles no editable install, which costs each command a second if Python may not cache.
PRECOMPILE := $(BIN)/python -m compileall -q attnsim service
DEMO_KERNEL := hls/kernels/qwen3_parallel.cpp

.PHONY: help install demo test lint constraints clean

help:
	@echo "make install  put attnsim in $(VENV), and fetch its tools"
	@echo "make demo     take the Qwen3-0.6B layer from C++ to RTL to a verdict"
	@echo "make test     run the tests; ARGS=--slow adds the long ones"
	@echo "make lint     run ruff, mypy, import-linter and Verilator's lint"

install: $(VENV)/.installed
	$(BIN)/attnsim doctor

demo: $(VENV)/.installed
	$(BIN)/attnsim run $(DEMO_KERNEL) --out build/demo

# Some tests run sim/Makefile, which must not inherit this make's variables.
test: $(VENV)/.installed-dev
	env -u ARGS -u MAKEFLAGS $(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python .ci/lint_hw.py

# Pins the newest versions that pyproject.toml allows. ARGS="-c FILE" holds some of them back.
constraints: | $(BIN)/pip
	@mkdir -p build
	$(INSTALL) --dry-run --ignore-installed --report build/resolved.json $(ARGS) '.[dev,reference]'
	$(BIN)/python .ci/pin.py build/resolved.json constraints.txt

clean:
	rm -rf build dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

# Debian's Python comes without ensurepip; the system's pip can then fill the environment.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("attnsim needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV) || { $(PYTHON) -m venv --without-pip $(VENV) && $(PYTHON) -m pip --python $(BIN)/python install pip; }

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --constraint constraints.txt --editable .
	$(PRECOMPILE)
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --constraint constraints.txt --editable '.[dev]'
	$(PRECOMPILE)
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-reference: $(VENV)/.installed-dev
	$(INSTALL) --constraint constraints.txt --editable '.[reference]'
	@touch $@
