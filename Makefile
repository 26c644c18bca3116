PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BUILD := $(BIN)/python setup.py --quiet build_ext --inplace

.PHONY: run test test-checked test-models lint bench model neural-model

run: build-run
	$(BIN)/sumbench run --data sample

test: build-dev
	$(BIN)/python -m pytest -m 'not models'

# The property tests, on a build with bounds checks.
test-checked: $(VENV)/installed-dev
	SUMBENCH_CHECKED_BUILD=1 $(BUILD)
	$(BIN)/python -m pytest -m 'hypothesis and not models'

test-models: build-dev-models
	$(BIN)/python -m pytest -m models

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: build-bench
	$(BIN)/python -m benchmarks

model: build-run
	$(BIN)/python -m benchmarks.domains fit learned

neural-model: build-models
	$(BIN)/python -m benchmarks.domains fit neural

# Compiles only the modules that changed since the last build.
build-%: $(VENV)/installed-%
	$(BUILD)

# The build tools stay in the environment, so that later builds are incremental.
.PRECIOUS: $(VENV)/installed-%
$(VENV)/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --group build
	$(BIN)/pip install --quiet --no-build-isolation --editable '.$(if $(filter run,$*),,[$*])'
	touch $@
