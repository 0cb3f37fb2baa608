PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt
PEERS := brats-evaluation==0.0.10 panoptica==2.1.7 picai-eval==1.4.13

# uv does not read pip's settings, so hand over a folder of wheels if pip has one.
ifdef PIP_FIND_LINKS
export UV_FIND_LINKS ?= $(PIP_FIND_LINKS)
endif

# Many tests start Python anew, and each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

export EVENHAND_PEERS_PYTHON := $(abspath .venv/peers/bin/python)

.PHONY: demo test lint docs benchmarks install-check constraints

demo: .venv/core-installed
	$(BIN)/evenhand demo --out evenhand-demo

test: .venv/all-installed .venv/peers/installed
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/all-installed
	$(BIN)/mkdocs build --strict --quiet

benchmarks: .venv/all-installed .venv/peers/installed
	$(BIN)/python -m benchmarks $(ONLY)

install-check: $(BIN)/uv
	UV=$(abspath $(BIN)/uv) bash .ci/install-check $(PYTHON)

constraints: $(BIN)/uv
	printf 'uv\ntorch==2.13.0\n' | $(BIN)/uv pip compile --quiet --no-header --no-annotate --python-version 3.11 \
		--all-extras --group test --group lint --group docs pyproject.toml - > constraints.new
	sed 's/+cpu$$//' constraints.new > constraints.txt && rm constraints.new

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/core-installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/all-installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable ".[itk,dicom,dask,text,app]" --group test --group lint --group docs
	@touch $@ .venv/core-installed

# These peers pin an older numpy, so they get an environment of their own.
.venv/peers/installed: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/peers
	$(BIN)/uv pip install --quiet --python $(EVENHAND_PEERS_PYTHON) $(PEERS)
	@touch $@
