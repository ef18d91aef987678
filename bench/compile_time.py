#!/usr/bin/env python3
"""Show how the time and memory of compiling grow with the size of a kernel.

    compile_time.py target/release/trefoil

Each kind of kernel is compiled to machine code at sizes ten times apart.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


def arithmetic(count: int) -> str:
    return "".join(f"a = a * b + {k}; b ^= a >> {k % 13 + 1};\n" for k in range(count // 4))


def accesses(count: int) -> str:
    return "".join(f"a += x[i + n * {k}];\n" for k in range(count))


def barriers(count: int) -> str:
    step = "tile[l] = a; barrier(1); a += tile[(l + {}) % 64]; barrier(1);\n"
    return "".join(step.format(k + 1) for k in range(count // 2))


def branches(count: int) -> str:
    return "".join(f"if (a % {k + 2}) x[i] = a += b;\n" for k in range(count))


def nested_branches(count: int) -> str:
    # Jumps nest without braces, of which clang only takes a few hundred.
    down = "".join(f"if (a == {k}) goto up{k};\na = a * 3 + b;\n" for k in range(count))
    return down + "".join(f"x[i] = b;\nup{k}: b += a;\n" for k in reversed(range(count)))


KINDS: dict[Callable[[int], str], int] = {
    arithmetic: 1000,
    accesses: 30,
    barriers: 20,
    branches: 20,
    nested_branches: 20,
}


def cost(command: str, body: str) -> tuple[float, float]:
    """Seconds, and the most megabytes in use."""
    source = f"""kernel void k(global uint *x, int n) {{
        local uint tile[64];
        int i = get_global_id(0), l = get_local_id(0);
        uint a = x[i], b = n;
        {body}
        x[i] = a + b;
    }}"""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "k.cl")
        file.write_text(source)
        arguments = ["--emit=asm", "--local=64", "--cache=off", "-o", os.devnull]
        start = time.perf_counter()
        child = subprocess.Popen([command, "compile", file, *arguments])
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit("compiling failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", help="the trefoil command")
    parser.add_argument("--only", help="kinds of kernel, separated by commas")
    parser.add_argument("--sizes", type=int, default=3, help="how many sizes to try")
    options = parser.parse_args()
    print(f"{'':16}{'size':>8}{'seconds':>9}{'growth':>8}{'MB':>7}{'growth':>8}")
    for kind, smallest in KINDS.items():
        if options.only and kind.__name__ not in options.only.split(","):
            continue
        before = None
        for size in (smallest * 10**step for step in range(options.sizes)):
            now = cost(options.command, kind(size))
            growth = [f"{now[k] / before[k]:8.1f}" if before else " " * 8 for k in range(2)]
            cells = f"{size:8}{now[0]:9.2f}{growth[0]}{now[1]:7.0f}{growth[1]}"
            print(f"{kind.__name__:16}{cells}", flush=True)
            before = now


if __name__ == "__main__":
    main()
