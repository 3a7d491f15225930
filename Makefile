PYTHON ?= python3
BIN := .venv/bin
# Outside the clone, so that pyenv does not demand the version in .python-version before uv can provide it.
INSTALL := cd / && $(PYTHON) "$(CURDIR)/tools/install.py"

.PHONY: lab demo test test-all notebooks site

lab:
	$(INSTALL) lab
	$(BIN)/pcaug-nb lab

demo:
	$(INSTALL) lab
	$(BIN)/pcaug-nb demo

# Two processes of one thread each are faster than one of two. A notebook's cells must stay in one process.
test:
	$(INSTALL) dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# Also installs from the wheel, from git and with conda, and runs the notebooks under Colab's versions.
test-all: test
	$(BIN)/pytest tests/slow

site:
	$(INSTALL) site
	$(BIN)/sphinx-build --quiet --conf-dir tools/site --doctree-dir build/doctrees . build/site

# Runs the notebooks again and stores their outputs.
notebooks:
	$(INSTALL) dev
	$(BIN)/python tools/refresh_outputs.py notebooks/*.ipynb
