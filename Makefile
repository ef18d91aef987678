# Each target first installs the system packages that are missing; see scripts/setup.sh.

TARGET := $(or $(CARGO_TARGET_DIR),target)
VENV := $(TARGET)/venv
PYTHON_TOOLS := $(VENV)/installed

.PHONY: build demo test lint bench setup

# The command and the driver, optimised.
build: setup
	cargo build --release --locked -p trefoil-cli -p trefoil-opencl

demo: build
	$(TARGET)/release/trefoil run examples/mandelbrot.cl --global 1920,1080 --time \
	    --arg image=zeros:2073600 --arg centre=-0.7453,0.1127 --arg width=0.0065 --arg limit=1000 \
	    --save image=mandelbrot.png
	@echo "Wrote mandelbrot.png"

test: setup $(PYTHON_TOOLS)
	cargo build --locked --workspace
	cargo test --locked --workspace
	TREFOIL_BUILD=$(TARGET)/debug $(VENV)/bin/python -m pytest -q

lint: setup $(PYTHON_TOOLS)
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

# PEERS names other implementations to compare with; see bench/README.md.
bench: build $(PYTHON_TOOLS)
	$(VENV)/bin/python bench/bench.py trefoil=$(TARGET)/release/libtrefoil_opencl.so $(PEERS)

setup:
	@scripts/setup.sh build

$(PYTHON_TOOLS): requirements-dev.txt | setup
	@scripts/setup.sh python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
