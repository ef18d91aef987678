#!/usr/bin/env python3
"""Show how the time of compiling, and of the code, grow with the size of a kernel.

    trefoil exec --engine jit --cache off -- bench/compile_time.py

Each kind of kernel is built and launched at sizes that double. Times are the process's own CPU
time, so they leave out clang.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl

ITEMS = 4096


def arithmetic(count: int) -> str:
    return "".join(f"a = a * b + {k}; b ^= a >> {k % 13 + 1};\n" for k in range(count))


def accesses(count: int) -> str:
    return "".join(f"a = 3 * a + x[i + n * {k}];\n" for k in range(count))


def lookups(count: int) -> str:
    return "".join(f"a += x[b >> {k % 3 * 8} & 255] ^ {k}; b ^= a;\n" for k in range(count))


def barriers(count: int) -> str:
    step = "tile[l] = a; barrier(1); a += tile[(l + {}) % 64]; barrier(1);\n"
    return "".join(step.format(k + 1) for k in range(count // 2))


def branches(count: int) -> str:
    return "".join(f"if (a & {1 << k % 7}) out[i] = a += b + {k};\n" for k in range(count))


def nested_branches(count: int) -> str:
    # Jumps nest without braces, of which clang only takes a few hundred.
    down = "".join(f"if (a == {k}) goto up{k};\na = a * 3 + b;\n" for k in range(count))
    return down + "".join(f"out[i] = b;\nup{k}: b += a;\n" for k in reversed(range(count)))


KINDS: list[Callable[[int], str]] = [
    arithmetic,
    accesses,
    lookups,
    branches,
    barriers,
    nested_branches,
]


def cost(queue: cl.CommandQueue, body: str) -> tuple[float, float]:
    """The seconds of building and compiling, and of one launch."""
    source = f"""kernel void k(global uint *out, global const uint *x, int n) {{
        local uint tile[64];
        int i = get_global_id(0), l = get_local_id(0);
        uint a = x[i], b = n;
        {body}
        out[i] = a + b;
    }}"""
    values = np.random.default_rng(1).integers(0, 2**32, 1 << 16, np.uint32)
    out, x = (cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values) for _ in "ox")
    stamps = [time.process_time()]
    kernel = cl.Kernel(cl.Program(queue.context, source).build("-w", cache_dir=False), "k")
    # An argument that keeps changing is not compiled in.
    for n in range(1, 5):
        kernel(queue, (ITEMS,), (64,), out, x, np.int32(n)).wait()
        stamps.append(time.process_time())
    first, *others = np.diff(stamps)
    return first - min(others), min(others)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", help="kinds of kernel, separated by commas")
    parser.add_argument("--most", type=int, default=12_800, help="the largest size")
    options = parser.parse_args()
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    cost(queue, "")
    print(f"{'':16}{'size':>8}{'seconds':>9}{'growth':>8}{'ns an operation':>17}")
    for kind in KINDS:
        if options.only and kind.__name__ not in options.only.split(","):
            continue
        size, before = 100, None
        while size <= options.most:
            compiling, running = cost(queue, kind(size))
            growth = f"{compiling / before:8.2f}" if before else " " * 8
            each = running / ITEMS / size * 1e9
            print(f"{kind.__name__:16}{size:8}{compiling:9.2f}{growth}{each:17.3f}", flush=True)
            size, before = 2 * size, compiling


if __name__ == "__main__":
    main()
