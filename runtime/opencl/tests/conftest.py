"""Points the ICD loaders at the built driver, before any test can load one.

TREFOIL_BUILD names the folder that holds the driver and the command; the default is target/debug.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyopencl as cl
import pytest
from client import DRIVER

VENDORS = tempfile.TemporaryDirectory()
Path(VENDORS.name, "trefoil.icd").write_text(f"{DRIVER}\n")
os.environ["OCL_ICD_VENDORS"] = VENDORS.name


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
