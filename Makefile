PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test test-oldest test-newest docs setup pango lock

demo: setup
	$(BIN)/reportgen audit examples/simulated_cohort.csv

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto

# The tests alone, on the oldest versions that pyproject.toml allows or the newest that there are.
test-oldest: RESOLUTION := lowest-direct
test-newest: RESOLUTION := highest
test-oldest test-newest: setup
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv/$@
	$(BIN)/uv pip compile pyproject.toml --all-extras --python .venv/$@ --resolution $(RESOLUTION) \
		--quiet --output-file .venv/$@/versions.txt
	$(BIN)/uv pip install --quiet --python .venv/$@ --requirement .venv/$@/versions.txt --group dev --editable .
	.venv/$@/bin/pytest -n auto

docs: setup
	$(BIN)/python docs/generate_audits.py > docs/audits.md
	$(BIN)/reportgen audit examples/simulated_cohort.csv --quiet
	cp simulated_cohort-audit/report.pdf examples/simulated_cohort.pdf
	pdftoppm -png -r 110 -singlefile examples/simulated_cohort.pdf docs/page-one

setup: $(INSTALLED) pango

$(INSTALLED): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

# The PDF needs Pango. Install it where that takes no password; otherwise print the command that does.
pango: $(INSTALLED)
	@$(BIN)/python -c "import weasyprint" >/dev/null 2>&1 && exit 0; \
	install=$$($(BIN)/python -c "from reportgen.render.pdf import pango_command; print(pango_command())"); \
	if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; \
	then apt-get update -qq && $${install#sudo }; \
	else echo "The PDF needs Pango. Install it with: $$install"; exit 1; fi

lock: $(INSTALLED)
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --group survival --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
