"""The checks `unordered-commands` and `read-from-write-only`."""

import re

import pytest
from client import run, script

PRELUDE = """
        program = build(context, '''
            kernel void put(global int *x, int step) { x[get_global_id(0) * step] = 1; }
            kernel void put_odd(global int *x) { x[get_global_id(0) * 2 + 1] = 1; }
            kernel void get(global int *to, global const int *from) {
                to[get_global_id(0)] = from[get_global_id(0)];
            }
            kernel void look(global int *to, constant int *from) { to[get_global_id(0)] = from[3]; }
            kernel void count(global int *x) { atomic_inc(x); }
            kernel void add(global int *x) { x[get_global_id(0)] += 1; }
            kernel void put_part(global int4 *x) { x[get_global_id(0)].y = 1; }
            kernel void either(global int *to, global int *a, global int *b, int which) {
                to[get_global_id(0)] = (which ? a : b)[get_global_id(0)];
            }''')
        def launch(name, on, *args, size=64, **more):
            args = [np.int32(arg) if isinstance(arg, int) else arg for arg in args]
            return cl.Kernel(program, name)(on, (size,), None, *args, **more)
        other = cl.CommandQueue(context)
        out_of_order = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        loose = cl.CommandQueue(context, None, out_of_order)
        x, y, z = (upload(context, [0] * 128) for _ in range(3))
        sink, host = upload(context, [0] * 128, cl.mem_flags.WRITE_ONLY), np.zeros(128, np.int32)
"""

UNORDERED = {
    "launch('put', queue, x, 1); launch('get', other, y, x)": "256 bytes at offset 0 of `(from|x)`",
    "launch('put', queue, x, 1); launch('put', other, x, 2)": "in another queue writes",
    "launch('put', loose, x, 1); launch('add', loose, x)": "the same out-of-order queue",
    "launch('put', queue, x, 1); cl.enqueue_copy(other, host, x)": "a copy in another queue reads",
    "launch('look', queue, y, x); cl.enqueue_fill_buffer(other, x, np.int32(1), 12, 4)": (
        "reads 4 bytes at offset 12 of `from` .* a fill in another queue writes"
    ),
    # Time orders nothing, and nor does a wait for an earlier command.
    "e = launch('put', queue, y, 1); launch('put', queue, x, 1); e.wait();"
    "import time; time.sleep(0.2); launch('add', other, x)": "kernel `add`",
    "launch('put', loose, x, 1); cl.enqueue_marker(loose); launch('get', loose, y, x)": "`get`",
    # A kernel that is no longer followed is again, once it could have conflicted.
    "[launch('put', queue, x, 1).wait() for _ in range(9)];"
    "[cl.wait_for_events([launch('put', on, x, 1) for on in (queue, other)]) for _ in range(2)]": (
        "`put`"
    ),
}

ORDERED = [
    "launch('get', other, y, x, wait_for=[launch('put', queue, x, 1)])",
    "launch('put', queue, x, 1); queue.finish(); launch('add', other, x)",
    "launch('put', queue, x, 1); cl.enqueue_copy(queue, host, z); launch('add', other, x)",
    "launch('put', loose, x, 1); cl.enqueue_barrier(loose); launch('add', loose, x)",
    "launch('put', loose, x, 1); loose.finish(); launch('add', loose, x)",
    "launch('put', loose, x, 1); launch('add', other, x, wait_for=[cl.enqueue_marker(loose)])",
    (
        "e = launch('put', queue, x, 1); [*iter(lambda: e.command_execution_status, 0)];"
        "launch('add', other, x)"
    ),
    (
        "gate = cl.UserEvent(context); launch('add', other, x, wait_for=[gate]);"
        "launch('put', queue, x, 1).wait(); gate.set_status(0)"
    ),
    "launch('get', queue, y, x); launch('get', other, z, x)",
    "launch('put', queue, x, 1); launch('put', other, x, 1, global_offset=(64,))",
    "launch('put', queue, x, 2); launch('put_odd', other, x)",
    "launch('count', queue, x); launch('count', other, x)",
    "launch('put', queue, x, 1); cl.enqueue_copy(other, host[:64], x, src_offset=256)",
    "[launch('put', on, upload(context, [0] * 64), 1) for on in [queue, other] * 50]",
]

READS_OF_WRITE_ONLY = [
    "launch('get', queue, y, sink)",
    "launch('add', queue, sink)",
    "launch('count', queue, sink)",
    "launch('look', queue, y, sink)",
    "launch('either', queue, y, sink, x, 1)",
    "launch('get', queue, y, sink.get_sub_region(128, 256))",
]

PROPER_USES_OF_WRITE_ONLY = [
    "launch('get', queue, sink, x)",
    "launch('put_part', queue, sink, size=32)",
    "launch('either', queue, y, sink, x, 0)",
    "cl.enqueue_copy(queue, host, sink); cl.enqueue_copy(queue, x, sink)",
    "launch('get', queue, x.get_sub_region(256, 256, cl.mem_flags.WRITE_ONLY), x)",
]


def reports_of(statement: str, engine: str) -> list[str]:
    body = f"{PRELUDE}        {statement}\n        [one.finish() for one in (queue, other, loose)]"
    done = run(*script(body), TREFOIL_ENGINE=engine, TREFOIL_CHECK="all")
    assert done.returncode == 0, done.stderr
    return re.findall(r"^trefoil: ([\w-]+: (?:kernel|a |.*in kernel).*)", done.stderr, re.MULTILINE)


@pytest.fixture(params=["sim", "jit"])
def engine(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.mark.parametrize("statement", UNORDERED)
def test_commands_that_conflict_need_an_order(statement: str, engine: str) -> None:
    [report] = reports_of(statement, engine)
    assert report.startswith("unordered-commands: ")
    assert re.search(UNORDERED[statement], report)


@pytest.mark.parametrize("statement", READS_OF_WRITE_ONLY)
def test_a_kernel_may_not_read_a_write_only_buffer(statement: str, engine: str) -> None:
    # With one queue, the JIT leaves out every probe that it can.
    [report] = reports_of(f"other = loose = queue; {statement}", engine)
    assert re.fullmatch("read-from-write-only: .* reads 4 bytes .*, which is write-only.*", report)


@pytest.mark.parametrize("statement", ORDERED + PROPER_USES_OF_WRITE_ONLY)
def test_correct_commands_draw_no_report(statement: str) -> None:
    assert reports_of(statement, "jit") == []
