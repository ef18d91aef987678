"""Modules written as SPIR-V assembly, and the command run on them.

What Debian 12's `spirv-as` does not know by name is written as a number, such as `!6028`.
"""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from client import COMMAND, run

each_engine = pytest.mark.parametrize("engine", ["sim", "jit"])


def assemble(folder: Path, text: str, name: str = "module") -> Path:
    module = folder / f"{name}.spv"
    command: list[str | Path] = ["spirv-as", "--target-env", "spv1.4", "-", "-o", module]
    subprocess.run(command, input=text.encode(), check=True)
    return module


def kernel(folder: Path, body: str, notes: str = "", declarations: str = "") -> Path:
    """A module whose kernel `k` takes `%out`, a pointer to integers."""
    text = f"""
        OpCapability Addresses
        OpCapability Kernel
        OpCapability Linkage
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        {notes}
        OpName %out "out"
        %void = OpTypeVoid
        %bool = OpTypeBool
        %int = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %global = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %global
        %zero = OpConstant %int 0
        %one = OpConstant %int 1
        %two = OpConstant %int 2
        {declarations}
        %k = OpFunction %void None %signature
        %out = OpFunctionParameter %global
        %start = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"""
    return assemble(folder, text)


def computed(file: Path, flags: str, **argument: np.ndarray) -> np.ndarray:
    """What a launch under every check leaves in its one argument."""
    [(name, values)] = argument.items()
    np.save(file.parent / "given.npy", values)
    files = f"--arg={name}={file.parent}/given.npy", f"--save={name}={file.parent}/result.npy"
    done = run(COMMAND, "run", file, "--check=all", *files, *flags.split())
    assert (done.returncode, done.stderr) == (0, "")
    return np.load(file.parent / "result.npy")


def stored(module: Path, engine: str, *first: int, items: int = 1) -> list[int]:
    """What one work-group of `k` makes of the integers `first`."""
    flags = f"--kernel=k --engine={engine} --global={items} --local={items}"
    return computed(module, flags, out=np.array(first, np.int32)).tolist()


def refusal(*files: Path) -> str:
    done = run(COMMAND, "compile", *files)
    assert done.returncode == 1
    return done.stderr
