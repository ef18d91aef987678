"""The process in which clang, LLVM's reader and glslang run."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest
from client import COMMAND, DRIVER, run, script

# Also run in the processes under test.
HELPERS = """
    import signal, threading, time

    def frontends():
        tasks = Path("/proc/self/task").glob("*/children")
        listed = []
        for task in tasks:
            try:
                listed += task.read_text().split()
            except OSError:
                pass
        return [int(child) for child in listed]

    def add(by):
        source = f"kernel void k(global int *x) {{ x[0] += {by}; }}"
        buffer = upload(context, [1])
        only_kernel(context, source)(queue, (1,), None, buffer)
        return download(queue, buffer)[0]

    # It takes clang far longer than any test waits.
    ENDLESS = "".join(f"#define A{n + 1} A{n} A{n}\\n" for n in range(40)) + "#define A0\\nA40"
"""


def is_running(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rsplit(") ")[1][0] != "Z"
    except OSError:
        return False


def assert_all_end(processes: list[int]) -> None:
    assert processes
    for _ in range(500):
        if not any(map(is_running, processes)):
            return
        time.sleep(0.01)
    pytest.fail(f"{processes} are still running")


def test_one_process_serves_build_after_build_without_clang_or_a_temporary_folder() -> None:
    body = """
    print(add(1))
    first = frontends()
    print(add(2), len(first), frontends() == first)
    print(Path(f"/proc/{first[0]}/exe").resolve() == COMMAND)
    header = cl.Program(context, "#include <float.h>\\n#define BY FLT_MANT_DIG")
    source = '#include "../in/by.h"\\nkernel void k(global int *x) { x[0] = BY; }'
    compiled = cl.Program(context, source).compile(headers=[("../in/by.h", header)])
    buffer = upload(context, [0])
    cl.link_program(context, [compiled]).k(queue, (1,), None, buffer)
    print(download(queue, buffer))
    """
    done = run(*script(HELPERS + body), TMPDIR="/nowhere", PATH="/nowhere")
    assert done.stdout == "2\n3 1 True\nTrue\n[24]\n", done.stderr


def test_a_build_follows_the_hosts_current_folder(tmp_path: Path) -> None:
    for by in "12":
        (tmp_path / by).mkdir()
        (tmp_path / by / "by.h").write_text(by)
    body = f"""
    for folder in "12":
        os.chdir("{tmp_path}/" + folder)
        print(add('\\n#include "by.h"\\n'))
    """
    assert run(*script(HELPERS + body)).stdout == "2\n3\n"


def test_its_death_fails_only_the_build_that_it_was_working_on() -> None:
    body = """
    def kill():
        os.kill(*frontends(), signal.SIGKILL)

    add(1)
    kill()
    print(add(2))
    threading.Timer(1, kill).start()
    with refused("BUILD_PROGRAM_FAILURE") as caught:
        build(context, ENDLESS)
    print("the frontend process ended (signal: 9" in str(caught.value), add(3))
    """
    done = run(*script(HELPERS + body))
    assert done.stdout == "3\nTrue 4\n", done.stderr


def test_killing_it_at_random_while_sixteen_threads_build() -> None:
    body = """
    import random
    from concurrent.futures import ThreadPoolExecutor

    def outcome(by):
        try:
            return add(by) == 1 + by
        except cl.Error as error:
            return "lost" if "the frontend process ended" in str(error) else str(error)

    choose, kills = random.Random(1).choice, 0
    with ThreadPoolExecutor(16) as pool:
        builds = [pool.submit(outcome, by) for by in range(160)]
        while kills < 40 and not builds[-1].done():
            time.sleep(0.01)
            if found := frontends():
                try:
                    os.kill(choose(found), signal.SIGKILL)
                    kills += 1
                except ProcessLookupError:
                    pass
    outcomes = [build.result() for build in builds]
    print(set(outcomes) - {True, "lost"}, 0 < kills >= outcomes.count("lost"), add(1))
    """
    done = run(*script(HELPERS + body))
    assert done.stdout == "set() True 2\n", done.stderr


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "os.kill(os.getpid(), signal.SIGKILL)",
        "os.execv('/bin/sleep', ['sleep', '30'])",
        "os.fork() and os._exit(0); time.sleep(30)",
        "threading.Timer(0.5, os._exit, [0]).start(); build(context, ENDLESS)",
    ],
    ids=["exits", "is killed", "executes", "leaves a forked child", "ends during a build"],
)
def test_none_is_left_after_the_host(ending: str) -> None:
    body = f"""
    build(context, ADD)
    print(os.getpid(), *frontends(), flush=True)
    {ending}
    """
    environment = ["env", f"PYTHONPATH={Path(__file__).parent}", "setsid"]
    with subprocess.Popen([*environment, *script(HELPERS + body)], stdout=subprocess.PIPE) as host:
        assert host.stdout
        group, *frontends = map(int, host.stdout.readline().split())
        try:
            assert_all_end(frontends)
        finally:
            run("sh", "-c", f"kill -9 -{group}")


def test_a_forked_child_gets_its_own() -> None:
    body = """
    build(context, ADD)
    before = frontends()
    if os.fork() == 0:
        print(add(1), len(frontends()), flush=True)
        sys.exit()
    os.wait()
    print(add(2), frontends() == before)
    """
    assert run(*script(HELPERS + body)).stdout == "2 1\n3 True\n"


def test_the_driver_alone_uses_an_installed_clang(tmp_path: Path) -> None:
    (tmp_path / "lib/alone").mkdir(parents=True)
    (tmp_path / "alone.icd").write_text(f"{shutil.copy(DRIVER, tmp_path / 'lib/alone')}\n")
    done = run(*script(HELPERS + "    print(add(1), frontends())"), OCL_ICD_VENDORS=str(tmp_path))
    assert done.stdout == "2 []\n", done.stderr


@pytest.mark.parametrize("frontend", ["off", "/nowhere", "/bin/true", "/bin/cat"])
def test_another_frontend_than_trefoils_is_done_without(frontend: str) -> None:
    done = run(*script(HELPERS + "    print(add(1))"), TREFOIL_FRONTEND=frontend)
    assert done.stdout == "2\n", done.stderr


def test_the_command_needs_no_temporary_folder_for_any_language(tmp_path: Path) -> None:
    files = {
        "k.cl": "kernel void k() {}",
        "k.comp": "void main() {}",
        "k.ll": "define spir_kernel void @k() { ret void }",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        done = run(COMMAND, "run", tmp_path / name, "--global=1", TMPDIR="/nowhere")
        assert done.returncode == 0, done.stderr


def test_what_a_host_writes_to_a_closed_stream_does_not_reach_the_process() -> None:
    body = """
    add(1)
    try:
        os.write(2, b"a line of the host's log")
    except OSError:
        pass
    signal.alarm(20)
    print(add(2))
    """
    done = run("sh", "-c", 'exec "$@" 2>&-', "sh", *script(HELPERS + body))
    assert done.stdout == "3\n"


def test_a_host_that_closes_all_its_files_keeps_those_that_it_opens_next() -> None:
    body = """
    build(context, ADD)
    os.closerange(3, 100)
    files = [os.open("/dev/zero", os.O_RDONLY) for _ in range(8)]
    print(add(1), {os.read(file, 1) for file in files})
    """
    done = run(*script(HELPERS + body))
    assert done.stdout == "2 {b'\\x00'}\n", done.stderr
