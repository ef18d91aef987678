"""Short ways to do what most tests do."""

import os
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
import pytest

BUILD = Path(os.environ.get("TREFOIL_BUILD", Path(__file__).parents[3] / "target/debug")).resolve()
DRIVER = BUILD / "libtrefoil_opencl.so"
COMMAND = BUILD / "trefoil"

ADD = "kernel void add(global int *x, int by) { x[get_global_id(0)] += by; }"

Compile = Callable[[str], cl.Kernel]


def build(context: cl.Context, source: str, options: str = "") -> cl.Program:
    return cl.Program(context, source).build(options, cache_dir=False)


def only_kernel(context: cl.Context, source: str, options: str = "") -> cl.Kernel:
    [kernel] = build(context, source, options).all_kernels()
    return kernel


def to_spirv(source: str, options: str) -> bytes:
    clang = os.environ.get("CLANG_PATH", "clang-22")
    command = [clang, "-cc1", "-triple=spirv64", "-emit-obj", "-O1", "-disable-llvm-passes", "-w"]
    command += ["-finclude-default-header", "-fdeclare-opencl-builtins", *options.split()]
    return subprocess.check_output([*command, "-x", "cl", "-o", "-", "-"], input=source.encode())


def image_of(
    context: cl.Context,
    shape: str,
    image_format: cl.ImageFormat,
    sides: tuple[int, ...],
    texels: np.ndarray,
) -> cl.Image:
    """A copy of `texels`. `shape` is like `image2d_array`."""
    description = cl.ImageDescriptor()
    description.image_type = getattr(cl.mem_object_type, shape.upper())
    description.shape, description.array_size, description.pitches = sides, sides[-1], (0, 0)
    description.num_mip_levels, description.num_samples, description.buffer = 0, 0, None
    return cl.Image(
        context, cl.mem_flags.COPY_HOST_PTR, image_format, desc=description, hostbuf=texels
    )


def upload(context: cl.Context, values: Any, flags: int = 0) -> cl.Buffer:
    return cl.Buffer(context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=np.int32(values))


def download(queue: cl.CommandQueue, buffer: cl.Buffer) -> list[int]:
    values = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue, values, buffer)
    return values.tolist()


@contextmanager
def refused(code: str) -> Iterator[pytest.ExceptionInfo[cl.Error]]:
    """The body must fail with the error CL_`code`."""
    with pytest.raises(cl.Error) as caught:
        yield caught
    assert cl.status_code.to_string(caught.value.code) == code


def run(*command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)} | variables
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=120, check=False
    )


def script(body: str) -> list[str]:
    """A command that runs `body` in a process of its own, with a context and a queue."""
    prelude = """
        from client import *
        context = cl.Context(cl.get_platforms()[0].get_devices())
        queue = cl.CommandQueue(context)
    """
    return [sys.executable, "-c", textwrap.dedent(prelude) + textwrap.dedent(body)]
