PYTHON ?= python3
BIN := .venv/bin
export OPENBLAS_NUM_THREADS := 1

.PHONY: test-slow demo test lint bench soak arm models

demo: .venv/installed
	$(BIN)/seedscope demo

test: .venv/installed
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder -m 'not slow'

test-slow: .venv/installed
	$(BIN)/pytest -q -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed build/plantcv/installed
	$(BIN)/python benchmarks/tray_speed.py build/plantcv/bin/python
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/interfaces.py
	$(BIN)/python benchmarks/simulated.py
	$(BIN)/python benchmarks/real.py
	$(BIN)/python benchmarks/lots.py
	$(BIN)/python benchmarks/trainer.py
	$(BIN)/python benchmarks/corrections.py

soak: .venv/installed
	$(BIN)/python benchmarks/pages.py
	$(BIN)/python benchmarks/fortnight.py
	$(BIN)/python benchmarks/kills.py
	$(BIN)/python benchmarks/belt.py

arm: .venv/installed
	$(BIN)/python benchmarks/arm.py

models: .venv/installed
	$(BIN)/pip install --quiet --editable '.[networks]'
	printf 'finder\ngermination\n' | xargs -P 2 -I NAME $(BIN)/python -m seedscope_models.rebuild NAME models

# PlantCV needs other versions of NumPy and OpenCV.
build/plantcv/installed:
	$(PYTHON) -m venv build/plantcv
	build/plantcv/bin/pip install --quiet plantcv
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
