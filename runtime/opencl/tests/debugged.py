"""Sources with planted bugs, and a way to script the debugger."""

import os
import subprocess
import sys
from pathlib import Path

from client import COMMAND

SORT = [sys.executable, str(Path(__file__).parents[3] / "examples/debugging/sort.py")]

# The blur divides by three where it has summed only two.
BLUR = """#version 450
layout(local_size_x = 8) in;
layout(std430, binding = 0) buffer Pixels { vec2 origin; float pixels[]; };
layout(std430, binding = 1) buffer Result { float blurred[]; } result;
float mean(float sum, uint count) {
    return sum / float(count);
}
void main() {
    uint x = gl_GlobalInvocationID.x;
    float sum = 0.0;
    for (uint at = max(x, 1u) - 1u; at <= min(x + 1u, 7u); at++)
        sum += pixels[at];
    result.blurred[x] = mean(sum, 3u);
}
"""
BLUR_ARGUMENTS = ["--groups=1", "--arg=origin=1,2", "--arg=pixels=iota:8", "--arg=blurred=zeros:8"]

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}


def debug(arguments: list[str], commands: str, folder: Path | None = None) -> str:
    """All that the debugger and its program print, for commands with `;` between them."""
    done = subprocess.run(
        [COMMAND, *arguments],
        input=commands.replace("; ", "\n") + "\n",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env=ENVIRONMENT,
        text=True,
        timeout=300,
        check=False,
    )
    return done.stdout


def assert_in_order(output: str, *parts: str) -> None:
    rest = output
    for part in parts:
        assert part in rest, f"{part!r} does not come next in:\n{output}"
        rest = rest.split(part, 1)[1]
