"""Correct programs: right results, no message of the validation layer, and no report."""

import sys

import pytest
from vulkan_programs import TESTS, execute, run_cases

PROGRAMS = "memory descriptors pipelines synchronisation images formats arithmetic robust"
EXAMPLE = TESTS.parents[2] / "examples/vulkan/sums.py"
# The layer writes its messages to standard output.
VALIDATED = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}


@pytest.mark.parametrize("options", ["--engine=sim --check=all", "--engine=jit"])
@pytest.mark.parametrize("program", PROGRAMS.split())
def test_program(program: str, options: str) -> None:
    if program in ("images", "formats"):
        # Only a graphics queue may copy to a depth image.
        options += " --vulkan=graphics"
    done = run_cases(program, options, **({"ROBUST": "1"} if program == "robust" else {}))
    assert (done.returncode, done.stderr) == (0, "")


def test_the_driver_is_opened_again_and_left_open() -> None:
    done = run_cases("lifetimes", "", NO_LAYER="1")
    assert (done.returncode, done.stderr) == (0, "")


def test_wgpu_with_textures_and_an_indirect_dispatch() -> None:
    options = "--vulkan=graphics,strict --check=all"
    done = execute(options, sys.executable, TESTS / "wgpu_program.py", **VALIDATED)
    assert (done.returncode, done.stdout) == (0, "right on Trefoil scalar32\n"), done.stderr


def test_the_example_is_right_unless_it_races() -> None:
    options = "--vulkan=graphics --check=all"
    done = execute(options, sys.executable, EXAMPLE)
    assert (done.returncode, done.stdout) == (0, f"Trefoil scalar32: {sum(range(4096))}\n")
    done = execute(options, sys.executable, EXAMPLE, "--racy")
    assert done.returncode != 0
    assert "trefoil: race: " in done.stderr and "in kernel `sum`" in done.stderr
    assert "sum += tile[i];" in done.stderr
