PYTHON ?= python3
BIN := .venv/bin
# A package index with another build of PyTorch, such as the small one without CUDA (see docs/install.md).
TORCH_INDEX ?=

.PHONY: run test lint

run: .venv/requirements.done
	$(BIN)/zsl app $(ARGS)

test: .venv/requirements-dev.done
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal $(ARGS)

lint: .venv/requirements-dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.done: %.txt requirements.txt pyproject.toml | $(BIN)/python
ifeq ($(TORCH_INDEX),)
	@echo "Installing into .venv. On Linux, PyTorch with CUDA is a download of about 3 GB; docs/install.md has a smaller route."
else
	$(BIN)/python -m pip install --no-deps --index-url '$(TORCH_INDEX)' -c requirements.txt torch
endif
	$(BIN)/python -m pip install -r $< -e .
	touch $@
