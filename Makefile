PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/requirements.done
	$(BIN)/zsl app $(ARGS)

test: .venv/requirements-dev.done
	$(BIN)/pytest $(ARGS)

lint: .venv/requirements-dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.done: %.txt requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r $< -e .
	touch $@
