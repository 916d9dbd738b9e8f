PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo test prove lint

demo: $(VENV)/.installed
	"$(BIN)/fixtron" simulate textbook --form dual --order sweep-restart --trace

test: $(VENV)/.installed-for-tests
	"$(BIN)/pytest" -n auto --dist worksteal

# PROOFS names some of them, as in `make prove PROOFS="delivery stored-band"`.
prove: $(VENV)/.installed
	"$(BIN)/python" -m proofs $(PROOFS)

# mypy cannot follow the folder map in pyproject.toml, so it reads the package through links.
lint: $(VENV)/.installed-for-tests
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	mkdir -p build/typed/fixtron
	for part in model rtl sim board study cli; do ln -sfn ../../../$$part build/typed/fixtron/$$part; done
	cd build/typed && "$(BIN)/mypy" --config-file ../../pyproject.toml -p fixtron

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv "$(VENV)"
	"$(BIN)/pip" install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-for-tests: $(VENV)/.installed
	"$(BIN)/pip" install --quiet --disable-pip-version-check --editable ".[test]"
	touch $@
