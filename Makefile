PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
TORCH := $(shell grep '^torch==' requirements.lock)
# These keep pace with a clock, so they have the machine to themselves.
REAL_TIME_TESTS := tests/cli/test_live.py tests/lab/test_bench.py tests/lab/test_cluster.py \
	tests/perception/test_streams.py tests/runtime/live tests/runtime/test_run.py tests/voice

.PHONY: install models demo test lint lock

install: $(INSTALLED)

# PyPI's torch for Linux brings several gigabytes of CUDA, so without a GPU the CPU build goes in first.
$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		$(BIN)/pip install --no-deps '$(TORCH)+cpu' 2>/dev/null \
		|| $(BIN)/pip install --no-deps --index-url https://download.pytorch.org/whl/cpu '$(TORCH)'; \
	fi
	$(BIN)/pip install --constraint requirements.lock --editable '.[dev]'
	touch $@

models: $(INSTALLED)
	EGOCUE_HOME=.venv/no-home $(BIN)/egocue doctor --download

demo: $(INSTALLED)
	$(BIN)/egocue demo

test: models
	$(BIN)/pytest -n 2 --dist loadfile $(addprefix --ignore=,$(REAL_TIME_TESTS))
	$(BIN)/pytest $(REAL_TIME_TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock
