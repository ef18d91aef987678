#!/usr/bin/env python3
"""Compare Trefoil with a Vulkan driver on eight compute shaders: their results, and their speed.

Needs `glslang`, a C compiler, and Vulkan's headers and loader. VK_DRIVER_FILES picks the driver,
and CFLAGS reaches the compiler.
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
RUNS = 7


@dataclass
class Case:
    name: str
    groups: tuple[int, int]
    size: int
    """The push constant."""
    buffers: list[np.ndarray]
    """The last one is the result."""
    tolerance: float = 0
    """The difference allowed, as a share of the largest result."""


def cases() -> list[Case]:
    random = np.random.default_rng(1)

    def floats(count: int) -> np.ndarray:
        return random.random(count, np.float32)

    def words(count: int) -> np.ndarray:
        return random.integers(2**32, size=count, dtype=np.uint32)

    def zeros(count: int, kind: type = np.float32) -> np.ndarray:
        return np.zeros(count, kind)

    long, side, rounding = 1 << 23, 2048, 2.0**-23
    # A sum of n terms may be off by n roundings, whether or not a driver fuses them.
    return [
        Case("saxpy", (long // 256, 1), long, [floats(long), floats(long), zeros(long)], rounding),
        Case(
            "matmul", (32, 32), 512, [floats(512**2), floats(512**2), zeros(512**2)], 512 * rounding
        ),
        Case("blur", (128, 128), side, [floats(side**2), zeros(side**2)], 25 * rounding),
        Case("nbody", (64, 1), 4096, [floats(4 * 4096), zeros(4 * 4096)], 4096 * rounding),
        Case("mandelbrot", (64, 64), 1024, [zeros(1024**2, np.uint32)]),
        Case("reduce", (long // 256, 1), long, [floats(long), zeros(long // 256)]),
        Case("histogram", (256, 1), long, [words(long), zeros(256, np.uint32)]),
        Case("scan", (long // 256, 1), long, [words(long), zeros(long, np.uint32)]),
    ]


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def measure(case: Case, trefoil: Path, folder: Path) -> tuple[float, float, float]:
    """Trefoil's best time, the peer's, and the largest difference between their results."""
    source, module, saved = HERE / f"{case.name}.comp", folder / "shader.spv", folder / "saved.bin"
    files = [folder / f"{binding}.bin" for binding in range(len(case.buffers))]
    for buffer, file in zip(case.buffers, files, strict=True):
        buffer.tofile(file)
    flags = [f"--arg=0.{binding}={file}" for binding, file in enumerate(files)]
    flags += [f"--arg=size={case.size}", f"--save=0.{len(files) - 1}={saved}", "--engine=jit"]
    flags += ["--groups={},{}".format(*case.groups), "--time"]
    said = "".join(run(trefoil, "run", source, *flags) for _ in range(RUNS))
    ours = min(map(float, re.findall(r"ran in (\S+) ms", said)))

    run("glslang", "--target-env", "vulkan1.2", source, "-o", module)
    theirs = float(run(folder / "host", module, *case.groups, case.size, RUNS, *files).split()[0])
    got, wanted = (
        np.fromfile(it, case.buffers[-1].dtype).astype(float) for it in (saved, files[-1])
    )
    return ours, theirs, abs(got - wanted).max() / abs(wanted).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trefoil", type=Path, help="the command, built for release")
    trefoil = parser.parse_args().trefoil
    ratios, all_agree = [], True
    with tempfile.TemporaryDirectory() as name:
        folder, flags = Path(name), shlex.split(os.environ.get("CFLAGS", ""))
        run("cc", "-O1", HERE / "vulkan_host.c", *flags, "-lvulkan", "-o", folder / "host")
        print(f"{'shader':12}{'Trefoil ms':>12}{'peer ms':>10}{'ratio':>8}{'difference':>12}")
        for case in cases():
            ours, theirs, difference = measure(case, trefoil, folder)
            ratios.append(theirs / ours)
            agrees = difference <= case.tolerance
            all_agree &= agrees
            times = f"{ours:12.1f}{theirs:10.1f}{ratios[-1]:8.2f}"
            print(f"{case.name:12}{times}{difference:12.1e}{'' if agrees else '  WRONG'}")
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}")
    sys.exit(not all_agree)


if __name__ == "__main__":
    main()
