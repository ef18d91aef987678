#!/usr/bin/env python3
"""Compares the registers of the target `amd` with those that clang's AMDGPU back end allocates.

Every kernel that both compile counts, unless clang leaves a call in it: a caller is given the
most registers that any function might need.
"""

import argparse
import re
import subprocess
from pathlib import Path

import numpy as np
import numpy.typing as npt

STANDARD = "-cl-std=CL3.0"


def output_of(command: list[str]) -> str:
    """Nothing, if the command fails."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout if done.returncode == 0 else ""


def own_registers(trefoil: str, source: Path) -> dict[str, int]:
    flags = ["--target=amd", "--emit=resources", "--check=off", f"--options={STANDARD}"]
    listing = output_of([trefoil, "compile", str(source), *flags])
    return {name: int(count) for name, count in re.findall(r"(\w+): registers=(\d+)", listing)}


def clangs_registers(clang: str, library: Path, source: Path) -> dict[str, int]:
    flags = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx906", "-nogpulib", "-O3", "-S", "-o-"]
    built_ins = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(library)]
    assembly = output_of([clang, STANDARD, *flags, *built_ins, str(source)])
    functions = re.findall(r"; -- Begin function (\w+)(.*?); NumVgprs: (\d+)", assembly, re.DOTALL)
    return {name: int(count) for name, code, count in functions if "s_swappc" not in code}


def ranks(values: list[int]) -> npt.NDArray[np.float64]:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    ends = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.asarray(ends / 2, dtype=np.float64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trefoil", help="the command")
    parser.add_argument("library", type=Path, help="libclc's amdgcn-amd-amdhsa.bc")
    parser.add_argument("folders", type=Path, nargs="+", help="where the kernels are")
    parser.add_argument("--clang", default="clang-22")
    arguments = parser.parse_args()

    ours, theirs = [], []
    for source in sorted(file for folder in arguments.folders for file in folder.rglob("*.cl")):
        clangs = clangs_registers(arguments.clang, arguments.library, source)
        own = own_registers(arguments.trefoil, source) if clangs else {}
        for name in sorted(own.keys() & clangs.keys()):
            print(f"{own[name]:4} {clangs[name]:4}  {source}: {name}")
            ours.append(own[name])
            theirs.append(clangs[name])
    correlation = np.corrcoef(ranks(ours), ranks(theirs))[0, 1]
    print(f"{len(ours)} kernels, with a rank correlation of {correlation:.2f}")


if __name__ == "__main__":
    main()
