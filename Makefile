# Each target first installs the system packages that are missing; see scripts/setup.sh.

TARGET := $(or $(CARGO_TARGET_DIR),target)
BUILD := $(TARGET)/release
# The version of LLVM and clang: 22 or 19.
LLVM := 22
VENV := $(TARGET)/venv
PYTHON_TOOLS := $(VENV)/installed

.PHONY: build demo package test test-without-llvm lint bench setup

# The command and the drivers, optimised. One library is both drivers.
build: setup
	cargo build --release --locked --no-default-features --features glsl,llvm-$(LLVM)
	ln -sf libtrefoil_opencl.so $(BUILD)/libtrefoil_vulkan.so
	cp runtime/vulkan/trefoil_icd.json $(BUILD)

demo: build
	$(BUILD)/trefoil run examples/mandelbrot.cl --global 1920,1080 --time \
	    --arg image=zeros:2073600 --arg centre=-0.7453,0.1127 --arg width=0.0065 --arg limit=1000 \
	    --save image=mandelbrot.png
	@echo "Wrote mandelbrot.png"

package: build $(PYTHON_TOOLS)
	@scripts/setup.sh package
	scripts/package.sh $(BUILD) $(TARGET)/package
	$(VENV)/bin/python scripts/make_wheel.py $(BUILD) $(TARGET)/package

test: setup $(PYTHON_TOOLS) test-without-llvm
	cargo build --locked --workspace
	cargo test --locked --workspace
	TREFOIL_BUILD=$(TARGET)/debug $(VENV)/bin/python -m pytest -q

# The build that needs neither LLVM nor a C++ compiler.
test-without-llvm:
	cargo test --locked --no-default-features --test without_llvm
	! cargo tree --locked --no-default-features --edges normal | grep -E 'llvm-sys|glslang'

lint: setup $(PYTHON_TOOLS)
	cargo fmt --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cargo clippy --locked --no-default-features -- -D warnings
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

# PEERS names other implementations to compare with; see bench/README.md.
bench: build $(PYTHON_TOOLS)
	$(VENV)/bin/python bench/bench.py trefoil=$(BUILD)/libtrefoil_opencl.so $(PEERS)

setup:
	@LLVM=$(LLVM) scripts/setup.sh build

$(PYTHON_TOOLS): requirements-dev.txt | setup
	@scripts/setup.sh python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@
