PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Lints the page's scripts and style. Needs Node.js.
BIOME := npx --yes @biomejs/biome@2.6.12
# The folder that holds vaers/ and reference/, for the checks on real data.
DATA ?= ../shared

.PHONY: demo test lint bench validate docs sample lock

demo: .venv/installed
	$(BIN)/vaersmine run -c configs/demo.toml -d demo-run
	@echo
	$(BIN)/vaersmine explain -d demo-run --product quietvax --event fainting

test: .venv/installed-dev
	VAERSMINE_DATA="$(DATA)" $(BIN)/pytest -q -n 2 $(TEST_FLAGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	cd vaersmine/outputs/page && $(BIOME) ci --error-on-warnings

# DUMP=folder measures an existing dump in place of a generated one.
bench: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks $(if $(DUMP),--dump "$(DUMP)") --data "$(DATA)" $(BENCH_FLAGS)

validate: .venv/installed-dev
	$(BIN)/python -m tests.validation "$(DATA)"

docs: .venv/installed-dev
	$(BIN)/python -m tests.generators.reference_pages

sample: .venv/installed
	$(BIN)/python -m tests.generators sample sample_data

# Needs uv.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	$(PIP) --constraint requirements.lock --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(PIP) --constraint requirements.lock --editable ".[dev]"
	touch $@ .venv/installed
