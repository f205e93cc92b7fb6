# Every target sets up what it needs in .venv. PYTHON names the interpreter to build it with.
PYTHON ?= python3
BIN := .venv/bin
WORK ?= build/models
BASE_TESTS := tests/media tests/model tests/cli/test_check.py tests/server/test_service.py
LOWEST_TOOLS := "httpx>=0.28" "hypothesis>=6.130" "onnx>=1.18" "pytest>=8.3" "scikit-image>=0.25"

.PHONY: demo test test-other test-lowest serve login bench models

demo: .venv/with-fit
	$(BIN)/python examples/demo.py $(FILES)

test: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# Another Python gets other versions of FFmpeg and NumPy: make test-other PYTHON=python3.14
test-other:
	$(PYTHON) -m venv --clear build/other
	build/other/bin/python -m pip install --quiet ".[fit,serve]" httpx hypothesis onnx pytest
	build/other/bin/pytest $(BASE_TESTS) tests/adapt/test_adapt.py

# The lowest versions that pyproject.toml allows, for the library and the service.
test-lowest:
	$(PYTHON) -m venv --clear build/lowest
	build/lowest/bin/python -m pip install --quiet uv
	build/lowest/bin/uv pip install --quiet --python build/lowest --resolution lowest-direct \
		--editable ".[serve]" $(LOWEST_TOOLS)
	build/lowest/bin/pytest $(BASE_TESTS)

serve: .venv/with-serve
	$(BIN)/facepad serve $(ARGS)

login: .venv/with-serve
	$(BIN)/python -m pip install --quiet httpx
	$(BIN)/python examples/login/app.py $(ARGS)

# LISTS and DATA give the corpus. With WORK too, each fold is timed with the models that never saw it.
bench: .venv/with-bench
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONPATH=recipes $(BIN)/python benchmarks/speed.py \
		$(if $(BASELINE),--baseline "$(BASELINE)") \
		$(if $(LISTS),--corpus "$(LISTS)" "$(DATA)") \
		$(if $(filter-out file,$(origin WORK)),--work "$(WORK)") $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

# Rebuild the shipped models: make models LISTS=... DATA=...
# Training is a third faster when glibc keeps freed memory for the next step.
models: export MALLOC_MMAP_MAX_ := 0
models: export MALLOC_TRIM_THRESHOLD_ := 4000000000
models: .venv/with-train
	$(BIN)/python recipes/locator.py "$(LISTS)" "$(DATA)" "$(WORK)"
	$(BIN)/python recipes/cover.py "$(LISTS)" "$(DATA)" "$(WORK)"
	for fold in A B C; do \
		$(BIN)/python recipes/liveness.py "$(LISTS)" "$(DATA)" "$(WORK)" --without $$fold || exit; \
	done
	$(BIN)/python recipes/liveness.py "$(LISTS)" "$(DATA)" "$(WORK)"
	$(BIN)/python recipes/open_model.py "$(LISTS)" "$(DATA)" "$(WORK)"
	$(BIN)/python recipes/measure.py "$(LISTS)" "$(DATA)" "$(WORK)"
	$(BIN)/python recipes/ship.py "$(WORK)"
