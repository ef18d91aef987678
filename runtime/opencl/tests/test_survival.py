"""Hosts that fork, ignore signals, are killed, run many threads or load other drivers."""

import itertools
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

import pytest
from client import COMMAND, DRIVER, run, script

ADDING = """
    def add_one():
        buffer = upload(context, [1, 2])
        only_kernel(context, ADD)(queue, (2,), None, buffer, np.int32(1))
        return download(queue, buffer)
"""
IN_CHILD = """
    sys.stdout.flush()
    if os.fork() == 0:
        try:
            print(add_one(), flush=True)
        except cl.Error as error:
            print(cl.status_code.to_string(error.code), flush=True)
        os._exit(0)
    os.wait()
    print(add_one())
"""


@pytest.mark.parametrize("engine", ["auto", "jit"])
def test_a_child_forked_before_the_first_command_works(engine: str) -> None:
    body = ADDING + "    only_kernel(context, ADD)" + IN_CHILD
    assert run(*script(body), TREFOIL_ENGINE=engine).stdout == "[2, 3]\n[2, 3]\n"


def test_a_child_forked_later_gets_an_error() -> None:
    done = run(*script(ADDING + "    add_one()" + IN_CHILD))
    assert done.stdout == "OUT_OF_RESOURCES\n[2, 3]\n"
    assert done.stderr.count("fork before the first command") == 1


def test_a_host_may_ignore_sigchld() -> None:
    body = """
    import signal
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    print(add_one())
    with refused("BUILD_PROGRAM_FAILURE") as caught:
        build(context, "int x = ;")
    print("expected expression" in str(caught.value), flush=True)
    os.execv(COMMAND, [COMMAND, "exec", "--", "sh", "-c", "exit 7"])
    """
    done = run(*script(ADDING + body))
    assert (done.stdout, done.returncode) == ("[2, 3]\nTrue\n", 7)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the environment's layout is x86's")
@pytest.mark.parametrize("engine", ["sim", "jit"])
def test_a_host_that_flushes_to_zero_still_gets_denormals(engine: str) -> None:
    body = """
        import ctypes
        libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
        libm.fegetenv(environment)
        environment[7] |= 0x8040
        libm.fesetenv(environment)
        source = "kernel void k(global float *x) { x[0] *= 3; x[1] = 0x1p-140f * 0.5f; }"
        buffer = upload(context, [5, 0])
        only_kernel(context, source)(queue, (1,), None, buffer)
        print(download(queue, buffer), np.float32(2**-126) / np.float32(2) == 0)
    """
    assert run(*script(body), TREFOIL_ENGINE=engine).stdout == "[15, 256] True\n"


def test_processes_killed_while_they_fill_the_cache_do_no_harm(tmp_path: Path) -> None:
    source, cache = tmp_path / "k.cl", tmp_path / "cache"
    source.write_text("kernel void k(global int *x) { x[0] += BY; }")
    launch = [str(COMMAND), "run", str(source), "--engine=jit", f"--cache={cache}", "--global=1"]
    commands = [[*launch, f"-DBY={by}", "--arg=x=1", "--print=x"] for by in range(6)]
    for command in commands:
        before = set(cache.glob("*/*/*"))
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and set(cache.glob("*/*/*")) <= before:
                time.sleep(0)
            process.kill()
    assert [run(*command).stdout for command in commands] == [f"x = {1 + by}\n" for by in range(6)]


def test_sixteen_threads_build_launch_and_release() -> None:
    done = run(sys.executable, Path(__file__).with_name("soak.py"), "3")
    assert done.returncode == 0, done.stderr


def test_other_drivers_work_beside_it_in_any_order(tmp_path: Path) -> None:
    """OTHER_ICDS lists their vendor files; the default is those of the system."""
    listed = os.environ.get("OTHER_ICDS", "").split() or Path("/etc/OpenCL/vendors").glob("*.icd")
    others = [Path(file).read_text().strip() for file in listed if "trefoil" not in str(file)]
    if not others:
        pytest.skip("no other driver is installed")
    body = """if True:
        import ctypes, sys
        from client import *
        # With their symbols global, two other drivers can crash each other through their LLVMs.
        for library in sys.argv[1:]:
            ctypes.CDLL(library, ctypes.RTLD_GLOBAL if len(sys.argv) == 3 else ctypes.RTLD_LOCAL)
        usable = [found[:1] for it in cl.get_platforms() if (found := it.get_devices())]
        for devices in usable + usable[::-1]:
            context = cl.Context(devices)
            queue, buffer = cl.CommandQueue(context), upload(context, [1, 2])
            only_kernel(context, ADD)(queue, (2,), None, buffer, np.int32(1))
            assert download(queue, buffer) == [2, 3]
            print(devices[0].platform.name)
    """
    for order in itertools.islice(itertools.permutations([str(DRIVER), *others]), 6):
        for index, library in enumerate(order):
            (tmp_path / f"{index}.icd").write_text(library)
        variables = {"OCL_ICD_VENDORS": f"{tmp_path}/", "TREFOIL_ENGINE": "jit"}
        done = run(sys.executable, "-c", body, *order, OCL_ICD_PLATFORM_SORT="none", **variables)
        assert (done.returncode, done.stdout.count("Trefoil")) == (0, 2), done.stderr
