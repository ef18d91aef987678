#!/usr/bin/env python3
"""Measure the memory of many small programs that are held at once, and what releasing them leaves.

    program_memory.py trefoil=path/to/libtrefoil_opencl.so

Implementations are named as for bench.py. Each program is built from a SPIR-V module with its own
constant. Sizes are resident megabytes beyond those at the start.
"""

import argparse
import ctypes
import json
import mmap
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from overhead import compile_to_spirv

from bench import environment

# Each program has its number here instead.
FACTOR = 0x1234567
SOURCE = f"""
kernel void scale(global uint *x, global const uint *y, uint n) {{
    size_t i = get_global_id(0);
    if (i < n) x[i] = y[i] * {FACTOR}u + y[n - 1 - i];
}}
"""
ITEMS = 64


def resident_megabytes() -> float:
    """Without the pages of files, which the system may drop at any time."""
    _, resident, of_files, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - of_files) * mmap.PAGESIZE / 1e6


def measure(module: bytes, count: int, launches_all: bool) -> dict[str, float]:
    """Sizes on the only platform that this process can see."""
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    y, got = np.arange(ITEMS, dtype=np.uint32), np.empty(ITEMS, np.uint32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=y) for _ in range(2)]

    def build(number: int) -> cl.Program:
        own = module.replace(struct.pack("<I", FACTOR), struct.pack("<I", number))
        return cl.Program(context, own).build()

    def launch(number: int, program: cl.Program) -> None:
        kernel = cl.Kernel(program, "scale")
        for index, value in enumerate([*buffers, np.uint32(ITEMS)]):
            kernel.set_arg(index, value)
        cl.enqueue_nd_range_kernel(queue, kernel, (ITEMS,), None)
        cl.enqueue_copy(queue, got, buffers[0])
        if (got != y * np.uint32(number) + y[::-1]).any():
            sys.exit("wrong result")

    # The first program brings in the compiler's code, which is no program's own.
    launch(count, build(count))
    # Free memory that the process already has would hide some of the growth.
    ctypes.CDLL(None).malloc_trim(0)
    start = resident_megabytes()
    programs = [build(number) for number in range(count)]
    sizes = {"built": resident_megabytes() - start}
    for number in range(count) if launches_all else [count - 1]:
        launch(number, programs[number])
    if launches_all:
        sizes["launched"] = resident_megabytes() - start
    programs.clear()
    return sizes | {"released": resident_megabytes() - start}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("implementations", nargs="+", metavar="NAME=ICD")
    parser.add_argument("--count", type=int, default=10_000, help="how many programs")
    parser.add_argument("--launch", action="store_true", help="launch each program once")
    parser.add_argument("--clang", default="clang-22", help="what makes the SPIR-V")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(measure(options.child.read_bytes(), options.count, options.launch)))
        return

    for spec in options.implementations:
        with tempfile.TemporaryDirectory() as scratch:
            module = Path(scratch, "module.spv")
            compile_to_spirv(options.clang, SOURCE, module)
            command = [sys.executable, __file__, *sys.argv[1:], "--child", str(module)]
            printed = subprocess.check_output(command, env=environment(spec, scratch), text=True)
        sizes = json.loads(printed.splitlines()[-1])
        print(spec.split("=")[0], *(f"{name} {size:.1f}" for name, size in sizes.items()), sep="  ")


if __name__ == "__main__":
    main()
