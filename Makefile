# Each target sets up what it needs in .venv. It assumes Python 3.11+, a C++20 compiler and expat.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt
NATIVE := $(shell find native -type f)
CXX_FILES := $(filter %.cpp %.hpp,$(NATIVE))
DENO := cd app/trodden/admin && DENO_NO_UPDATE_CHECK=1 $(CURDIR)/$(BIN)/deno
# Without cached bytecode, every process that a test starts compiles its imports anew.
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: build demo test lint docs format bench migration pins

build: .venv/.built

demo: build
	$(BIN)/trodden demo

test: build .venv/.group-test
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile $(ARGS)

lint: build .venv/.group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	$(DENO) lint --quiet
	$(DENO) fmt --quiet --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: build .venv/.group-docs
	$(BIN)/python -m scripts.manual
	$(BIN)/zensical build --clean --strict
	@echo "Open build/manual/index.html"

format: .venv/.group-lint
	$(BIN)/ruff format
	$(BIN)/ruff check --fix --exit-zero
	$(BIN)/clang-format -i $(CXX_FILES)
	$(DENO) fmt --quiet

bench: build .venv/.group-bench
	$(BIN)/python -m benchmarks $(ARGS)

migration: build .venv/.group-lint
	$(BIN)/python -m migrations.draft "$(NAME)"
	sed -i.bak '/# ###/d' migrations/versions/*.py && rm migrations/versions/*.bak
	$(MAKE) format

pins: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group build --group docs --group lint --group test pyproject.toml --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.group-%: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --group $*
	touch $@

.venv/.built: .venv/.group-build CMakeLists.txt $(NATIVE)
	$(INSTALL) --no-build-isolation --reinstall-package trodden --editable '.[parquet]'
	touch $@
