# Each target builds the environment that it needs under .envs/.
PYTHON ?= python3
TEST := .envs/test
PEERS := .envs/peers
DATABASES := .envs/databases
CONDA ?= micromamba
UV := .envs/uv/bin/uv
IN_TEST := PATH="$(CURDIR)/$(TEST)/bin:$$PATH"
PYTEST := $(IN_TEST) pytest --numprocesses auto
# Packages are installed as they were on this day, so that no new release can break a test.
RELEASED_BY := 2026-12-30T00:00:00Z
ifneq ($(RELEASED_BY),)
export UV_EXCLUDE_NEWER := $(RELEASED_BY)
endif
# uv compiles nothing, so without this every new process would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo docs quick test simulations validate bench vignettes lint
.PHONY: test-current test-newest test-oldest test-published test-peers test-databases

demo: .envs/demo/ready
	.envs/demo/bin/python scripts/spambase_scores.py results/scores.csv
	.envs/demo/bin/calibridge metrics results/scores.csv --outcome spam --score logistic \
		--score forest --report results/metrics.html
	.envs/demo/bin/calibridge contest --out results/contest

# The manual, the vignettes and the API reference. A broken link or anchor fails the build.
docs: .envs/docs/ready
	rm -rf build/docs
	.envs/docs/bin/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/docs
	@echo "Open build/docs/README.html"

quick: $(TEST)/ready
	$(PYTEST) --quiet

# The longest job has one lane, and the others follow one another beside it. Make would put off
# any job whose environment was still being built.
test: $(TEST)/ready
	$(MAKE) --jobs 2 --output-sync=target test-current docs lint test-oldest

test-current: $(TEST)/ready
	@if [ -e $(TEST)/has-r ]; then \
		$(PYTEST) -m "not simulation and not published and not server" --durations 10; \
	else \
		$(PYTEST) -m "not simulation and not published and not server and not r" && printf '\n%s\n' \
		"*** SKIPPED FOR WANT OF R: live cross-checks, the R package and two vignettes. ***" \
		"*** Python was checked against R's stored answers only. ***"; \
	fi

# The same tests and lint on every package's newest release. CI does not run it.
test-newest:
	rm -rf .envs/newest
	$(MAKE) test-current lint TEST=.envs/newest RELEASED_BY=

# The Spambase study's 450 models and the chapter's 200 replications, against their own tables.
test-published: $(TEST)/ready
	$(PYTEST) -m published --verbose

# Fails when a rate of false alarms, coverage or power leaves its bounds. CI does not run it.
simulations: $(TEST)/ready
	$(PYTEST) -m simulation --verbose

lint: $(TEST)/ready
	$(IN_TEST) ruff check .
	$(IN_TEST) ruff format --check .
	$(IN_TEST) mypy
	$(IN_TEST) lint-imports --no-cache

# The wheel, outside the checkout, on the oldest declared dependencies and without the extras.
test-oldest: $(UV)
	PYTHON=$(PYTHON) UV=$(UV) bash scripts/test_oldest.sh

# Live against rms, yardstick, survey, sandwich, survival and riskRegression, in a large environment.
test-peers: $(PEERS)/ready
	$(PEERS)/bin/pytest -m r tests/_validation/test_peers.py --require-peers
	$(PEERS)/bin/calibridge validate

# Exported queries on PostgreSQL, MySQL and Spark, which the tests start and stop.
test-databases: $(DATABASES)/ready
	PATH="$(CURDIR)/$(DATABASES)/bin:$$PATH" pytest -m server --verbose

validate: $(TEST)/ready
	$(TEST)/bin/calibridge validate

bench: $(TEST)/ready
	$(IN_TEST) python -m benchmarks.speed
	$(IN_TEST) python -m benchmarks.commands
	$(IN_TEST) python -m benchmarks.wide_tables
	$(IN_TEST) python -m benchmarks.refusals
	$(IN_TEST) python -m benchmarks.repeats time
	$(IN_TEST) python -m benchmarks.streaming
	$(IN_TEST) python -m benchmarks.reports
	$(IN_TEST) python -m benchmarks.design_costs
	$(IN_TEST) python -m benchmarks.features time
	$(IN_TEST) python -m benchmarks.classes large
	$(IN_TEST) python -m benchmarks.corrections large

# Rewrites the outputs and figures in README.md and the vignettes.
vignettes: $(TEST)/ready
	$(IN_TEST) pytest -m "" tests/test_documents.py --update-documents

.envs/demo/ready: pyproject.toml
	$(PYTHON) -m venv .envs/demo
	.envs/demo/bin/python -m pip install --quiet --disable-pip-version-check -e .
	touch $@

$(UV):
	$(PYTHON) -m venv .envs/uv
	.envs/uv/bin/python -m pip install --quiet --disable-pip-version-check "uv>=0.8,<=0.13.15"

.envs/docs/ready: pyproject.toml Makefile | $(UV)
	$(PYTHON) -m venv --clear --without-pip .envs/docs
	$(UV) pip install --quiet --python .envs/docs -e . --group docs
	touch $@

$(TEST)/ready: pyproject.toml Makefile environment.yml environment-bounds.txt scripts/test_environment.sh | $(UV)
	PYTHON=$(PYTHON) UV=$(UV) bash scripts/test_environment.sh $(TEST)
	touch $@

$(PEERS)/ready: pyproject.toml environment.yml environment-peers.yml
	rm -rf $(PEERS)
	$(CONDA) env create --yes --quiet --prefix "$(CURDIR)/$(PEERS)" \
		--file environment.yml --file environment-peers.yml
	$(PEERS)/bin/python -m pip install --quiet --root-user-action ignore "pip>=25.1"
	$(PEERS)/bin/python -m pip install --quiet --disable-pip-version-check -e ".[r]" --group dev
	touch $@

$(DATABASES)/ready: pyproject.toml environment-databases.yml | $(UV)
	rm -rf $(DATABASES)
	$(CONDA) env create --yes --quiet --prefix "$(CURDIR)/$(DATABASES)" --file environment-databases.yml
	$(UV) pip install --quiet --python $(DATABASES) -e . --group test
	touch $@
