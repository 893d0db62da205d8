PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
OLDEST = $(VENV)/oldest

# As the command line does: see cli/__init__.py.
export OPENBLAS_NUM_THREADS ?= 1

.PHONY: demo test season faults oldest bench bench-full lint migration pinned constraints

demo: $(VENV)/.installed
	$(BIN)/shoalcast demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --dist loadfile

season: $(VENV)/.installed-dev
	SHOALCAST_TEST_SEASON_DAYS=120 $(BIN)/pytest tests/operations/test_season.py

faults: $(VENV)/.installed-dev
	SHOALCAST_TEST_KILLS=200 $(BIN)/pytest tests/faults

# The tests on the oldest Python, with each dependency at its lower bound and the test tools as new as those allow.
oldest: $(VENV)/.installed-dev
	$(BIN)/uv venv --quiet --clear --python 3.11 $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(OLDEST) --resolution lowest-direct --extra study --extra cluster \
		--output-file $(OLDEST)/bounds.txt pyproject.toml
	$(BIN)/uv pip install --quiet --python $(OLDEST) --constraints $(OLDEST)/bounds.txt --editable '.[dev]'
	$(OLDEST)/bin/pytest -n auto --dist loadfile $(TESTS)

# Name some with, for example, CASES="cycle point".
bench: $(VENV)/.installed-bench
	$(BIN)/python benchmarks/run.py $(CASES)

bench-full: $(VENV)/.installed-bench
	SHOALCAST_DATABASE_URL= $(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/scaling.py tenfold
	$(BIN)/python benchmarks/scaling.py world
	$(BIN)/python benchmarks/skill.py simulated
	$(BIN)/python benchmarks/serving.py
	$(BIN)/python benchmarks/habitat.py paper
ifdef SHOALCAST_TEST_DATA
	SHOALCAST_DATABASE_URL= $(BIN)/python benchmarks/commands.py shelf
	$(BIN)/python benchmarks/skill.py fleets shelf
	$(BIN)/python benchmarks/habitat.py real
	$(BIN)/python benchmarks/study.py
endif

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

migration: $(VENV)/.installed-dev
	$(BIN)/python migrations/generate.py "$(NAME)"
	$(BIN)/ruff format migrations

# Brings the environment to the versions that CI and the image use.
pinned: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $(VENV)/.installed-dev $(VENV)/.installed

# Moves every pin to the newest version. With UPGRADE= it only adds and drops what pyproject.toml has.
UPGRADE ?= --upgrade
constraints: $(VENV)/.installed-dev
	$(BIN)/uv pip compile --quiet $(UPGRADE) --universal --python-version 3.11 --extra study --extra cluster --extra dev \
		--no-annotate --custom-compile-command "make constraints" --output-file constraints.txt pyproject.toml

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed

$(VENV)/.installed-bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	touch $@ $(VENV)/.installed
