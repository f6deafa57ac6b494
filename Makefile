BIN := .venv/bin
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno
PAGE := alligator_tasks/web/static
OUTPUT := output
# The shell reads these from its environment, so that spaces and quotes in a path arrive intact.
export DATA INPUT OUTPUT GRAPH PIPELINE

# A variable of the same name that happens to be in the caller's environment is not an argument.
given = $(filter command file,$(firstword $(origin $(1))))
option = $(if $(and $(call given,$(2)),$($(2))),$(1) "$$$(2)")

.DEFAULT_GOAL := help
.PHONY: help install lock run-local airflow train held-out accuracy benchmark test test-slow test-newest lint format

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

install: ## Set up .venv from the lock file; does nothing when it is up to date
	@scripts/install.sh

lock: ## Resolve requirements.lock again; UPGRADE=1 also moves to the newest versions allowed
	@scripts/uv.sh pip compile setup.cfg --all-extras --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command 'make lock' --output-file requirements.lock \
		$(if $(UPGRADE),--upgrade)

run-local: install ## Link the examples, or INPUT=file-or-folder [OUTPUT=folder GRAPH=graph PIPELINE=name]
	@$(BIN)/alligator link $(or $(call option,,INPUT),--examples) $(call option,--output,OUTPUT) \
		$(call option,--graph,GRAPH) $(call option,--pipeline,PIPELINE)

airflow: install ## Start a local Airflow on loopback, with our DAGs; Ctrl-C ends it
	@$(BIN)/alligator airflow

train: install ## Train models/ again from DATA=folder [ARGS=...] (see models/README.md)
	@$(BIN)/python -m benchmarks.training "$${DATA:?Give the data folder: DATA=folder}" $(if $(call given,ARGS),$(ARGS))

held-out: install ## Score each field and frontier set of DATA=folder by models that never saw it
	@$(BIN)/python -m benchmarks.training "$${DATA:?Give the data folder: DATA=folder}" --held-out

accuracy: install ## Score the shipped models, and fail under the floors, with DATA=folder [ARGS=--help]
	@$(BIN)/python -m benchmarks.accuracy "$${DATA:?Give the data folder: DATA=folder}" $(if $(call given,ARGS),$(ARGS))

benchmark: install ## Time us beside Splink and upstream Alligator, with DATA=folder [PARTS=...] (see docs/speed.md)
	@scripts/mongod.sh $(BIN)/python -m benchmarks.speed "$${DATA:?Give the data folder: DATA=folder}" $(PARTS)

test: install ## Run the tests, except the slow ones
	$(BIN)/pytest -m 'not slow' --numprocesses auto --maxprocesses 4

test-slow: install ## Run the slow tests
	$(BIN)/pytest -m slow

test-newest: install ## Parse and run our DAGs on the newest Airflow allowed, in .venv-newest
	scripts/newest-airflow.sh tests/airflow/test_parsing.py tests/airflow/test_forms.py \
		tests/airflow/test_credentials.py 'tests/airflow/test_dags_test.py::test_dags_test_gives_the_bytes_of_the_local_run[7]' \
		tests/web/test_airflow.py

lint: install ## Check style and types, in Python and JavaScript, and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(DENO) lint --quiet $(PAGE)
	$(DENO) check --quiet --no-remote --no-npm $(PAGE)

format: install ## Format the code, apply the safe style fixes, and write the generated files again
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/python scripts/month_names.py
	$(BIN)/python scripts/settings_page.py
	$(BIN)/python scripts/model_card.py models/README.md
