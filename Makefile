PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: install run test lint bench constraints

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

# make run ARGS="--pipeline difffair --env mimic3"
run: install
	$(BIN)/kedro run $(ARGS)

test: install
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench ARGS="steps prediction"
bench: install
	$(BIN)/python -m benchmarks.speed $(ARGS)

# Needs uv. Keeps the present pins where it can; ARGS=--upgrade moves them.
constraints:
	uv pip compile pyproject.toml --universal --all-extras --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt $(ARGS)
