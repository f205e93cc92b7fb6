# Every target sets up what it needs in .venv. PYTHON names the interpreter to build it with.
PYTHON ?= python3
BIN := .venv/bin
WORK ?= build/models

.PHONY: demo test serve bench models

demo: .venv/with-fit
	$(BIN)/python examples/demo.py $(FILES)

test: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

serve: .venv/with-serve
	$(BIN)/facepad serve $(ARGS)

bench: .venv/with-serve .venv/with-fit
	$(BIN)/python benchmarks/speed.py $(if $(BASELINE),--baseline "$(BASELINE)") $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

# Rebuild the shipped models: make models LISTS=... DATA=...
models: .venv/with-train
	$(BIN)/python recipes/locator.py "$(LISTS)" "$(DATA)" "$(WORK)"
	for fold in A B C; do \
		$(BIN)/python recipes/liveness.py "$(LISTS)" "$(DATA)" "$(WORK)" --without $$fold || exit; \
	done
	$(BIN)/python recipes/liveness.py "$(LISTS)" "$(DATA)" "$(WORK)"
	$(BIN)/python recipes/measure.py "$(LISTS)" "$(DATA)" "$(WORK)"
	$(BIN)/python recipes/ship.py "$(WORK)"
