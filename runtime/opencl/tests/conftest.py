"""Points the ICD loaders at the built driver, before any test can load one.

TREFOIL_BUILD names the folder that holds the driver and the command; the default is target/debug.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyopencl as cl
import pytest
from c_client import Scene
from client import DRIVER, Compile, only_kernel, to_spirv

VENDORS = tempfile.TemporaryDirectory()
Path(VENDORS.name, "trefoil.icd").write_text(f"{DRIVER}\n")
os.environ["OCL_ICD_VENDORS"] = VENDORS.name
os.environ |= {"TREFOIL_CACHE": "off", "PYOPENCL_NO_CACHE": "1"}


@pytest.fixture
def c() -> Scene:
    return Scene()


@pytest.fixture
def context() -> cl.Context:
    assert DRIVER.exists(), "build the driver first: cargo build --workspace"
    [platform] = [platform for platform in cl.get_platforms() if platform.name == "Trefoil"]
    return cl.Context(platform.get_devices())


@pytest.fixture
def queue(context: cl.Context) -> Iterator[cl.CommandQueue]:
    queue = cl.CommandQueue(context)
    yield queue
    queue.finish()


@pytest.fixture(params=["llvm", "spirv"])
def kernel_of(request: pytest.FixtureRequest, context: cl.Context) -> Compile:
    """Builds the only kernel of some OpenCL C 3.0, through each frontend in turn."""
    options = "-cl-std=CL3.0"
    if request.param == "llvm":
        return lambda source: only_kernel(context, source, f"{options} -w")
    return lambda source: cl.Program(context, to_spirv(source, options)).build().all_kernels()[0]
