#!/usr/bin/env python3
"""Measure what an OpenCL implementation costs besides running kernels.

    overhead.py trefoil=path/to/libtrefoil_opencl.so pocl=path/to/pocl.icd

Implementations are named as for bench.py. Times are in ms, the best of all rounds.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bench import environment

SOURCE = """
kernel void add(global int *x) { x[get_global_id(0)] += 1; }
kernel void empty(global int *x) {}
"""
SECOND_SOURCE = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"
ITEMS = 256
QUEUED = 10_000


def measure(spirv: Path | None, launches: bool) -> dict[str, float]:
    """Times on the only platform that this process can see."""
    import pyopencl as cl

    # The first kernel of a process costs PyOpenCL itself some time, which is left out.
    start = time.perf_counter()
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    values = np.zeros(ITEMS, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    program = cl.Program(context, spirv.read_bytes() if spirv else SOURCE).build()
    built = time.perf_counter() - start
    add, empty = cl.Kernel(program, "add"), cl.Kernel(program, "empty")
    add.set_args(buffer)
    empty.set_args(buffer)

    def run(kernel: cl.Kernel, items: int, count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            cl.enqueue_nd_range_kernel(queue, kernel, (items,), None)
        queue.finish()
        return time.perf_counter() - start

    times = {"first": built + run(add, ITEMS, 1)}
    if launches:
        second = cl.Program(context, SECOND_SOURCE)
        start = time.perf_counter()
        second.build(cache_dir=False)
        times["second"] = time.perf_counter() - start
        times["empty"] = float(np.median([run(empty, 1, 1) for _ in range(5000)]))
        times["queued"] = min(run(add, ITEMS, QUEUED) for _ in range(3))
    cl.enqueue_copy(queue, values, buffer)
    if (values != 1 + 3 * QUEUED * launches).any():
        sys.exit("wrong result")
    return times


def one_round(spec: str, spirv: Path) -> dict[str, float | None]:
    def child(scratch: str, *arguments: str) -> dict[str, float]:
        command = [sys.executable, __file__, spec, "--child", *arguments]
        env = environment(spec, scratch)
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        return json.loads(done.stdout.splitlines()[-1]) if done.returncode == 0 else {}

    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as other:
        cold, warm = child(scratch, "--launches"), child(scratch)
        return {
            "first result, from source": cold.get("first"),
            "first result, cache warm": warm.get("first"),
            "first result, from SPIR-V": child(other, "--spirv", str(spirv)).get("first"),
            "building a second program": cold.get("second"),
            "empty launch and clFinish": cold.get("empty"),
            f"{QUEUED:,} queued launches": cold.get("queued"),
        }


def compile_to_spirv(clang: str, source: str, module: Path) -> None:
    command = [clang, "-cc1", "-triple=spirv64", "-emit-obj", "-O0", "-x", "cl", "-"]
    command += ["-finclude-default-header", "-fdeclare-opencl-builtins", "-o", str(module)]
    subprocess.run(command, input=source.encode(), check=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("implementations", nargs="+", metavar="NAME=ICD")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--clang", default="clang-22", help="what makes the SPIR-V")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--launches", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--spirv", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(measure(options.spirv, options.launches)))
        return

    specs = options.implementations
    with tempfile.NamedTemporaryFile() as module:
        compile_to_spirv(options.clang, SOURCE, Path(module.name))
        rounds = [
            [one_round(spec, Path(module.name)) for spec in specs] for _ in range(options.rounds)
        ]
    print(f"{'':28}" + "".join(f"{spec.split('=')[0][:10]:>11}" for spec in specs))
    for name in rounds[0][0]:
        columns = [
            [t for one in column if (t := one[name])] for column in zip(*rounds, strict=True)
        ]
        cells = [f"{min(times) * 1e3:11.4g}" if times else f"{'failed':>11}" for times in columns]
        print(f"{name:28}" + "".join(cells))


if __name__ == "__main__":
    main()
