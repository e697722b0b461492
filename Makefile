PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.installed
	@for answer in docs/sample-class/*.py; do \
		printf '\n--- %s\n' "$$answer"; \
		$(BIN)/grader check exercises/pre.md "$$answer" || test $$? = 1 || exit 2; \
	done
	@printf '\n--- The whole class\n'
	$(BIN)/grader grade exercises/pre.md docs/sample-class --out build/demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict grader

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
