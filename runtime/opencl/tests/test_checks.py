"""The checks that depend on what the host does, and `trefoil exec` around them."""

import json
import os
import re
import select
import signal
import subprocess
from pathlib import Path

import pytest
from client import COMMAND, run, script

ENDLESS = """
    spin = only_kernel(context, "kernel void k(global volatile int *x) {\\n while (*x) {}\\n}")
    event = spin(queue, (1,), None, upload(context, [1]))
"""


@pytest.fixture(params=["sim", "jit"])
def engine(request: pytest.FixtureRequest) -> str:
    return str(request.param)


def classes(body: str, engine: str, check: str = "all") -> list[str]:
    done = run(*script(body + "queue.finish()"), TREFOIL_ENGINE=engine, TREFOIL_CHECK=check)
    assert done.returncode == 0, done.stderr
    return re.findall(r"^trefoil: ([\w-]+):", done.stderr, re.MULTILINE)


def test_a_read_only_buffer_may_be_written_through_its_parent_only(engine: str) -> None:
    body = """
        whole = upload(context, [0] * 64)
        part = whole.get_sub_region(128, 128, cl.mem_flags.READ_ONLY)
        copy = "kernel void k(global int *to, global int *from) { to[INDEX] = from[0]; }"
        only_kernel(context, copy, "-DINDEX=40")(queue, (1,), None, whole, part)
        only_kernel(context, copy, "-DINDEX=1")(queue, (1,), None, part, upload(context, [1]))
        """
    assert classes(body, engine) == ["write-to-read-only"]


def test_a_buffer_is_uninitialised_until_something_writes_it(engine: str) -> None:
    body = """
        buffer = cl.Buffer(context, 0, 64)
        cl.enqueue_copy(queue, buffer, np.int32([1, 2, 3, 4]))
        cl.enqueue_fill_buffer(queue, buffer, np.int32(5), 16, 16)
        cl.enqueue_map_buffer(queue, buffer, cl.map_flags.WRITE, 32, 4, np.int32)[0].base.release()
        store = only_kernel(context, "kernel void k(global int *x) { x[12] = 0; }")
        store(queue, (1,), None, buffer)
        only_kernel(context, ADD)(queue, (SIZE,), None, buffer, np.int32(1))
        """
    assert classes(body.replace("SIZE", "13"), engine) == []
    assert classes(body.replace("SIZE", "14"), engine) == ["uninit"]


def test_setting_one_component_of_a_new_buffer_is_fine(engine: str) -> None:
    body = """
        source = "kernel void k(global int4 *x) { x[get_global_id(0)].y = 1; }"
        only_kernel(context, source)(queue, (4,), None, cl.Buffer(context, 0, 64))
        """
    assert classes(body, engine) == []


def test_a_freed_shared_block_is_out_of_bounds(engine: str) -> None:
    body = """
        block = cl.SVMAllocation(context, 1 << 22, 0, cl.svm_mem_flags.READ_WRITE)
        holder = upload(context, np.uint64([block.svm_ptr]).view(np.int32))
        block.release()
        source = "kernel void k(global ulong *p) { *(global int *)*p = 1; }"
        only_kernel(context, source)(queue, (1,), None, holder)
        """
    assert classes(body, engine, "bounds") == ["oob-write"]


def test_a_race_on_an_image_names_its_line(engine: str) -> None:
    body = """
        texel = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
        image = image_of(context, "image2d", texel, (2, 2), np.zeros(4, np.float32))
        source = "kernel void k(write_only image2d_t i) {\\n write_imagef(i, (int2)1, 1.0f); }"
        only_kernel(context, source)(queue, (2,), None, image).wait()
    """
    done = run(*script(body), TREFOIL_ENGINE=engine, TREFOIL_CHECK="race")
    assert done.stderr.startswith("trefoil: race: <source>:2:2:")


def test_a_timeout_fails_the_event_and_leaves_the_queue_usable(engine: str) -> None:
    body = """
    with refused("EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"):
        event.wait()
    print(event.command_execution_status < 0, download(queue, upload(context, [7])))
    """
    done = run(*script(ENDLESS + body), TREFOIL_ENGINE=engine, TREFOIL_TIMEOUT="0.1")
    assert done.stdout == "True [7]\n"
    assert done.stderr.startswith("trefoil: timeout: <source>:2:")


def test_a_fault_before_an_endless_loop_is_reported_meanwhile() -> None:
    body = ENDLESS.replace("while (*x)", "x[9] = 0; while (*x)") + "    event.wait()"
    with subprocess.Popen(
        [COMMAND, "exec", "--", *script(body)],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as command:
        try:
            assert command.stderr is not None and select.select([command.stderr], [], [], 60)[0]
            assert command.stderr.readline().startswith(b"trefoil: oob-write")
        finally:
            os.killpg(command.pid, signal.SIGKILL)


def test_a_report_quotes_the_right_one_of_two_linked_sources() -> None:
    body = """
        main = "void f(global int *); kernel void k(global int *x) { f(x); }"
        library = "void f(global int *x) { x[5] = 1; }"
        parts = [cl.Program(context, source).compile() for source in (main, library)]
        cl.link_program(context, parts).k(queue, (1,), None, upload(context, [1])).wait()
    """
    stderr = run(*script(body)).stderr
    assert "oob-write: <source>(2):1:" in stderr and "x[5] = 1" in stderr


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", 'trap : INT; "$@"; exit $?', "sh"]])
def test_ctrl_c_ends_an_interpreter_that_waits_for_an_endless_kernel(wrapper: list[str]) -> None:
    body = ENDLESS + "    print(flush=True); event.wait()"
    with subprocess.Popen(
        [COMMAND, "exec", "--", *wrapper, *script(body)],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as command:
        assert command.stdout is not None and command.stdout.readline() == b"\n"
        os.killpg(command.pid, signal.SIGINT)
        assert command.wait(60) > 128
        assert command.stdout.read() == b""


def test_exec_sums_the_profiles_of_all_launches(tmp_path: Path) -> None:
    body = """
        add, buffer = only_kernel(context, ADD), upload(context, [0] * 64)
        for _ in range(3):
            add(queue, (64,), (64,), buffer, np.int32(1)).wait()
    """
    done = run(COMMAND, "exec", "--profile", "--json", tmp_path / "p", "--", *script(body))
    assert "Kernel `add`: 3 launches" in done.stderr
    [profile] = json.loads((tmp_path / "p").read_text())
    # Three launches of two sub-groups, each of which reads and writes one segment.
    assert profile["lines"]["<source>"]["1"]["global_transactions"] == 12
