"""Results do not depend on which code runs a launch, or on what the disk cache holds."""

import os
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from client import download, only_kernel, run, script, upload

STIR = """
kernel void stir(global uint *x, int rounds, int how) {
    uint value = x[get_global_id(0)];
    for (int k = 0; k < rounds; k++) value = how ? value * 5 + 1 : value * 3 + 7;
    x[get_global_id(0)] = value;
}
"""

INCLUDING = """
    source = '#include "by.h"\\nkernel void k(global int *x) { x[0] += BY; }'
    buffer = upload(context, [1])
    only_kernel(context, source, os.environ["OPTIONS"])(queue, (1,), None, buffer)
    print(download(queue, buffer))
"""


def test_code_changes_under_a_kernel_whose_arguments_stay_and_then_do_not(
    queue: cl.CommandQueue,
) -> None:
    """Long enough for the simulator, general code and code for the arguments to have turns."""
    expected = np.arange(1 << 14, dtype=np.uint32)
    stir, buffer = only_kernel(queue.context, STIR), upload(queue.context, expected)
    for rounds, how, launches in [(1, 0, 2), (200, 0, 1000), (200, 1, 1000), (3, 0, 2)]:
        # The rounds of all the launches together are one multiplication and one addition.
        times, plus = 1, 0
        for _ in range(rounds * launches):
            times, plus = (times * (5 if how else 3), plus * 5 + 1 if how else plus * 3 + 7)
            times, plus = times % 2**32, plus % 2**32
        expected = expected * np.uint32(times) + np.uint32(plus)
        for _ in range(launches):
            stir(queue, expected.shape, None, buffer, np.int32(rounds), np.int32(how))
        assert download(queue, buffer) == expected.view(np.int32).tolist()


def test_a_rehearsal_has_no_effect() -> None:
    body = """
        source = '''kernel void k(global int *x, int n) {
            for (int i = 0; i < n; i++) x[1 + get_global_id(0)] += atomic_inc(x) >= 0;
            if (get_global_id(0) == 0) printf("once\\\\n");
        }'''
        buffer = upload(context, [0] * 4)
        only_kernel(context, source)(queue, (3,), (1,), buffer, np.int32(2))
        print(download(queue, buffer))
    """
    assert run(*script(body), TREFOIL_ENGINE="auto").stdout == "once\n[6, 2, 2, 2]\n"


def test_one_buffer_may_be_two_arguments() -> None:
    body = """
        source = '''kernel void k(global int *to, global const int *from, int n) {
            for (int k = 0; k < n; k++) to[get_global_id(0)] += from[get_global_id(0)];
        }'''
        kernel, a, b = only_kernel(context, source), upload(context, [1]), upload(context, [1])
        for other in [b, a]:
            kernel(queue, (1,), None, a, other, np.int32(3))
            print(download(queue, a))
    """
    assert run(*script(body), TREFOIL_ENGINE="jit").stdout == "[4]\n[32]\n"


def test_a_host_may_exit_while_a_kernel_is_being_compiled() -> None:
    body = """
        steps = "".join(f"if (x[i + {k}]) x[i] += {k};" for k in range(60))
        source = "kernel void k(global int *x) { size_t i = get_global_id(0) * 64;" + steps + "}"
        buffer = upload(context, np.zeros(1 << 20))
        kernel = only_kernel(context, source)
        names = lambda: [file.read_text() for file in Path("/proc/self/task").glob("*/comm")]
        while "trefoil-compile\\n" not in names():
            kernel(queue, (1 << 8,), None, buffer).wait()
        del kernel
    """
    done = run(*script(body), TREFOIL_ENGINE="auto", TREFOIL_CACHE="off")
    assert (done.returncode, done.stderr) == (0, "")


def test_the_cache_follows_included_files_and_spares_clang(tmp_path: Path) -> None:
    first, second, cache = tmp_path / "first", tmp_path / "second", tmp_path / "cache"

    def result(**variables: str) -> str:
        options = f"-I {first} -I{second}"
        return run(
            *script(INCLUDING), OPTIONS=options, TREFOIL_CACHE=str(cache), **variables
        ).stdout

    def define(folder: Path, by: int) -> None:
        folder.mkdir(exist_ok=True)
        (folder / "by.h").write_text(f"#define BY {by}")
        os.utime(folder / "by.h", (0, 0))

    define(second, 1)
    assert result(CLANG_PATH="/nowhere") == ""
    assert result(TREFOIL_ENGINE="jit") == "[2]\n"
    entries = [file for file in cache.rglob("*") if file.is_file()]
    assert len(entries) == 3  # The program's IR, and the kernel's record and machine code.
    assert result(TREFOIL_ENGINE="jit", CLANG_PATH="/nowhere") == "[2]\n"

    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-9] + bytes(9))
    assert result(TREFOIL_ENGINE="jit") == "[2]\n"
    define(second, 2)
    assert result() == "[3]\n"
    define(first, 3)
    assert result() == "[4]\n"


def log_of(body: str, **variables: str) -> list[str]:
    done = run(*script(body), TREFOIL_LOG="build,launch,summary", **variables)
    assert done.returncode == 0, done.stderr
    return [line.removeprefix("trefoil: ") for line in done.stderr.splitlines()]


def test_a_warm_run_lowers_nothing_and_starts_on_machine_code(tmp_path: Path) -> None:
    body = """
        program = build(context, ADD + "kernel void unused(global int *x) { *x = 1; }")
        cl.Kernel(program, "add")(queue, (4,), (2,), upload(context, [0] * 4), np.int32(1)).wait()
    """
    cold = "\n".join(log_of(body, TREFOIL_CACHE=str(tmp_path), TREFOIL_ENGINE="jit"))
    assert "`add`: lowered" in cold and "(jit): compiled" in cold and "unused" not in cold

    source, code, launch, _, row = log_of(body, TREFOIL_CACHE=str(tmp_path))
    assert "loaded from the cache" in source
    assert code.startswith("build: `add` for groups of [2, 1, 1] (jit): loaded from the cache")
    assert launch.startswith("launch: `add`: [4] in groups of [2] on jit:")
    assert row.split()[4:] == ["0", "1", "0", "0", "1", "0", "add"]


@pytest.mark.parametrize(("size", "local"), [("get_global_size", 256), ("get_num_groups", 1)])
def test_a_prime_size_gets_long_groups_unless_the_kernel_could_tell(size: str, local: int) -> None:
    body = f"""
        source = "kernel void k(global int *x) {{ x[get_global_id(0)] = {size}(0); }}"
        buffer = upload(context, [0] * 10008)
        only_kernel(context, source)(queue, (10007,), None, buffer)
        assert download(queue, buffer) == [10007] * 10007 + [0]
    """
    assert f"[10007] in groups of [{local}] on" in "".join(log_of(body))


def test_a_cache_that_cannot_be_written_is_only_slower(tmp_path: Path) -> None:
    (tmp_path / "by.h").write_text("#define BY 5")
    variables = {"OPTIONS": f"-I {tmp_path}", "TREFOIL_CACHE": str(tmp_path / "by.h")}
    done = run(*script(INCLUDING), TREFOIL_ENGINE="jit", **variables)
    assert (done.stdout, done.stderr) == ("[6]\n", "")


@pytest.mark.parametrize(("count", "barriers", "rounds"), [(40, True, 1), (150, False, 3)])
def test_a_large_kernel_is_compiled_in_parts(count: int, barriers: bool, rounds: int) -> None:
    steps = ""
    for k in range(count):
        steps += f"if (a % {k + 2}) x[i] = a += shared; shared = shared * 3 + x[64];"
        steps += "tile[i] = a; barrier(1); a = tile[63 - i]; barrier(1);" * barriers
    x, shared = np.arange(64, dtype=np.uint32), 5
    # Lanes leave the loop in different rounds, and it spans several parts.
    own_rounds = 1 + np.arange(64) % rounds
    for turn, k in np.ndindex(rounds, count):
        x = np.where((x % (k + 2) != 0) & (turn < own_rounds), x + np.uint32(shared), x)
        shared = (shared * 3 + 1) % 2**32
        x = x[::-1] if barriers else x
    source = f"""kernel void k(global uint *x, uint shared) {{
        local uint tile[64]; uint i = get_global_id(0), a = i;
        for (uint turn = 0; turn <= i % {rounds}; turn++) {{ {steps} }}
        x[i] = a; }}"""
    body = """
        buffer = upload(context, [1] * 65)
        only_kernel(context, os.environ["SOURCE"])(queue, (64,), (64,), buffer, np.uint32(5))
        print(download(queue, buffer)[:64])
    """
    done = run(*script(body), TREFOIL_ENGINE="jit", SOURCE=source)
    assert done.stdout == f"{x.view(np.int32).tolist()}\n"


def test_indices_below_a_shared_pointer_stay_off_the_slow_path() -> None:
    body = """
        source = "kernel void k(global int *x) { int i = get_global_id(0); x[i] = x[i - 64] + 1; }"
        block = cl.fsvm_empty(context, 128, np.int32)
        block[:] = np.arange(128)
        only_kernel(context, source)(queue, (64,), None, cl.SVM(block[64:])).wait()
        assert block.tolist() == [*range(64), *range(1, 65)]
    """
    *_, header, row = log_of(body, TREFOIL_ENGINE="jit")
    assert (header.split()[-2], row.split()[-2]) == ("slow", "0")
