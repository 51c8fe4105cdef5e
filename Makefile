# Each target sets up what it needs in .venv. It assumes Python 3.11+, a C++20 compiler and expat.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt
# The editable install, the wheel and the sanitized cores share one build.
CORE := build/core
IN_CORE := --no-build-isolation --config-setting build-dir=$(CORE)
NATIVE := $(shell find native -type f)
CXX_FILES := $(filter %.cpp %.hpp,$(NATIVE))
DENO := cd app/trodden/admin && DENO_NO_UPDATE_CHECK=1 $(CURDIR)/$(BIN)/deno
# Without cached bytecode, every process that a test starts compiles its imports anew.
unexport PYTHONDONTWRITEBYTECODE
# Ninja cannot use the job server of older versions of make, and says so.
unexport MAKEFLAGS
export PATH := $(CURDIR)/$(BIN):$(PATH)

# These are chosen to be quick. The walk-through calls on most dependencies, and the rest on others.
OLDEST_TESTS ?= tests/test_docs.py tests/formats/test_histories.py tests/formats/test_osm.py \
	tests/hosts/test_sign_in.py tests/mapping/test_files.py tests/modes/test_models.py \
	tests/tables/test_cluster.py -k "empty_service and walkthrough or test_histories or test_osm \
	or jwt_signs or gdal_reads or forest or through_dask"
ASAN_TESTS ?= tests/kernels tests/formats/test_fit.py tests/formats/test_xml.py \
	tests/library/test_shapes.py -k "not (float32_would or same_bits or real_ or beats_the_best)"
TSAN_TESTS ?= tests/kernels/test_dtw.py tests/kernels/test_matching.py tests/library/test_shapes.py \
	-k "threads_share or threads and baseline or same_bits and baseline-reach1"
# Python is not built with a sanitizer, so the sanitizer's runtime has to be loaded first. TSan also
# needs addresses that are not randomised.
sanitized = setarch --addr-no-randomize env ASAN_OPTIONS=detect_leaks=0 \
	TSAN_OPTIONS=halt_on_error=1:suppressions=tests/sanitized.supp \
	LD_PRELOAD="$$($(CXX) -print-file-name=lib$(1).so) $$($(CXX) -print-file-name=libstdc++.so)" \
	OPENBLAS_NUM_THREADS=1 SANITIZED_CORE=$(CORE)/lib$(1)_core.so \
	$(BIN)/python -m pytest -p tests.sanitized --quiet --capture=sys

.PHONY: build wheel demo test test-oldest sanitize lint docs format bench migration pins

build: .venv/.built

# For this machine only. Portable ones come from cibuildwheel.
wheel: .venv/.group-build
	rm -f dist/*.whl
	$(BIN)/uv build --quiet --wheel --python $(BIN)/python $(IN_CORE)

demo: build
	$(BIN)/trodden demo

test: build .venv/.group-test
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile $(ARGS)

test-oldest: wheel build/oldest/.installed
	$(BIN)/uv pip install --quiet --python build/oldest --no-deps --reinstall dist/*.whl
	build/oldest/bin/python scripts/try_repair.py
	build/oldest/bin/pytest --quiet $(OLDEST_TESTS)

sanitize: build .venv/.group-test
	$(BIN)/cmake --build $(CORE) --target asan_core tsan_core -- --quiet
	$(call sanitized,asan) $(ASAN_TESTS)
	$(call sanitized,tsan) $(TSAN_TESTS)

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
	$(INSTALL) $(IN_CORE) --reinstall-package trodden --editable '.[parquet]'
	touch $@

build/oldest/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --resolution lowest-direct --all-extras \
		--requirements pyproject.toml
	$(BIN)/uv pip freeze --quiet --python $(@D) > $(@D)/bounds.txt
	$(BIN)/uv pip install --quiet --python $(@D) --constraints $(@D)/bounds.txt \
		fitdecode httpx hypothesis lxml matplotlib pytest pytest-timeout
	touch $@
