"""The driver as a guest in another program's process, and `trefoil exec`."""

import platform
import sys
from pathlib import Path

import pytest
from client import COMMAND, run, script

LAUNCH = """
    buffer = upload(context, [1, 2])
    only_kernel(context, ADD)(queue, (SIZE,), None, buffer, np.int32(1))
    print(download(queue, buffer))
"""


def test_no_thread_starts_before_the_first_command() -> None:
    body = """
        names = lambda: [file.read_text() for file in Path("/proc/self/task").glob("*/comm")]
        ours = lambda: names().count("trefoil\\n")
        kernel, buffer = only_kernel(context, ADD), upload(context, [1])
        before = ours()
        event = kernel(queue, (1,), None, buffer, np.int32(1))
        while event.command_execution_status != cl.command_execution_status.COMPLETE:
            pass
        print(before, ours() > 0)
    """
    assert run(*script(body)).stdout == "0 True\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the mode's number is x86's")
@pytest.mark.parametrize("engine", ["sim", "jit"])
def test_a_small_stack_and_another_rounding_mode_change_nothing(engine: str) -> None:
    body = """
        import ctypes, threading
        libm, upward = ctypes.CDLL("libm.so.6"), 0x800
        source = "kernel void k(global float *x) { x[0] += 0x1p-30f; x[1] = 1.0f + 0x1p-30f; }"
        buffer = upload(context, np.float32([1, 0]).view(np.int32))
        def work():
            libm.fesetround(upward)
            only_kernel(context, source)(queue, (1,), None, buffer)
            print(*map(hex, download(queue, buffer)), libm.fegetround() == upward)
        threading.stack_size(256 << 10)
        threading.Thread(target=work).start()
    """
    assert run(*script(body), TREFOIL_ENGINE=engine).stdout == "0x3f800000 0x3f800000 True\n"


def test_variables_configure_the_device() -> None:
    body = "d = queue.device; print(d.name, d.max_compute_units, d.type == cl.device_type.CPU)"
    done = run(*script(body), TREFOIL_TARGET="vec4", TREFOIL_THREADS="3", TREFOIL_DEVICE_TYPE="cpu")
    assert done.stdout == "Trefoil vec4 3 True\n"


def test_a_wrong_variable_is_named() -> None:
    done = run(*script(""), TREFOIL_ENGINE="fast")
    assert "trefoil: error: TREFOIL_ENGINE: `fast` is not one of auto, sim, jit" in done.stderr


def test_exec_needs_nothing_installed_and_passes_flags_on() -> None:
    body = LAUNCH.replace("SIZE", "2") + "    print(queue.device.name)"
    done = run(COMMAND, "exec", "--target=vec4", "--", *script(body), OCL_ICD_VENDORS="/nowhere")
    assert (done.returncode, done.stdout) == (0, "[2, 3]\nTrefoil vec4\n")


def test_exec_fails_a_program_in_which_a_check_reported() -> None:
    done = run(COMMAND, "exec", "--", *script(LAUNCH.replace("SIZE", "3")))
    assert (done.returncode, done.stdout) == (1, "[2, 3]\n")
    assert done.stderr.startswith("trefoil: oob-read: <source>:1:")


def test_exec_returns_the_status_of_the_program() -> None:
    assert run(COMMAND, "exec", "--", sys.executable, "-c", "raise SystemExit(7)").returncode == 7


def test_doctor_finds_everything() -> None:
    done = run(COMMAND, "doctor")
    assert done.returncode == 0, done.stdout
    broken = run(COMMAND, "doctor", TREFOIL_DRIVER="/nowhere.so")
    assert broken.returncode == 1
    assert "PROBLEM  driver      TREFOIL_DRIVER names /nowhere.so" in broken.stdout


def test_the_jit_prints_and_samples_too() -> None:
    """Kernels as small as those tests' stay on the simulator, so they run again on the JIT."""
    files = [Path(__file__).with_name(name) for name in ["test_printf.py", "test_sampling.py"]]
    result = run(sys.executable, "-m", "pytest", "-q", *files, TREFOIL_ENGINE="jit")
    assert result.returncode == 0, result.stdout
