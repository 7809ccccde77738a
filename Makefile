PYTHON ?= python3
FIGURES := .venvs/figures
DEV := .venvs/dev
FLOORS := .venvs/floors

.PHONY: figures theorems test test-slow test-frameworks test-floors lint notebooks docs benchmark

# ARGS passes options on: make figures ARGS="2 --preset quick"
figures: $(FIGURES)/ready
	$(FIGURES)/bin/sepmetrics reproduce $(ARGS)

theorems: $(DEV)/ready
	$(DEV)/bin/pytest tests/test_theorems.py -m "not slow" $(ARGS)

# Two processes of one thread each: quick, and polite on a shared login node.
test: $(DEV)/ready
	OPENBLAS_NUM_THREADS=1 $(DEV)/bin/pytest --numprocesses 2 --dist worksteal -m "not slow" $(ARGS)

# Simulations over many draws, and whole runs in processes of their own.
test-slow: $(DEV)/ready
	OPENBLAS_NUM_THREADS=1 $(DEV)/bin/pytest --numprocesses 2 --dist worksteal -m slow $(ARGS)

# What `make test` skips for want of PyTorch, JAX and the samplers.
test-frameworks: .venvs/frameworks/ready
	SEPMETRICS_TEST_FRAMEWORKS=1 OMP_NUM_THREADS=1 .venvs/frameworks/bin/pytest --numprocesses 2 \
		--dist worksteal -k "losses or training or tensors or samplers or example_prints" $(ARGS)

# The quick tests, on the oldest versions that pyproject.toml allows. Compiling takes most of
# JAX's time, and test-frameworks checks its optimised code.
test-floors: $(FLOORS)/ready
	OPENBLAS_NUM_THREADS=1 XLA_FLAGS=--xla_backend_optimization_level=0 \
		$(FLOORS)/bin/pytest --numprocesses 2 --dist worksteal -m "not slow" $(ARGS)

lint: $(DEV)/ready
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy src

notebooks: .venvs/notebooks/ready
	PATH="$(CURDIR)/.venvs/notebooks/bin:$$PATH" pytest --nbmake notebooks $(ARGS)

# The manual, into build/html. The notebooks are shown with the outputs that they hold.
docs: .venvs/docs/ready
	.venvs/docs/bin/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs \
		--doctree-dir build/doctrees . build/html $(ARGS)

benchmark: .venvs/benchmark/ready
	.venvs/benchmark/bin/python scripts/benchmark.py $(or $(ARGS),speed scaling)

# pip cannot choose the oldest versions, and uv keeps any that are installed already.
$(FLOORS)/ready: pyproject.toml setup.py $(wildcard src/sepmetrics/_sums/*.c)
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check uv
	$(@D)/bin/uv pip install --quiet --python $(@D) --resolution lowest-direct --editable ".[test,jax]"
	touch $@

# One environment for each extra; the figures need none.
.venvs/%/ready: pyproject.toml setup.py $(wildcard src/sepmetrics/_sums/*.c)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable ".$(if $(filter figures,$*),,[$*])"
	touch $@
