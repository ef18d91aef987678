"""Locks: code that ends, or counts right, only if lanes run in the order that a GPU has."""

import json

import pytest
from client import run, script

pytestmark = pytest.mark.parametrize("engine", ["sim", "jit", "auto"])

TAKE = "atomic_cmpxchg(lock, 0, 1) == 0"
COUNT = "*count += 1; mem_fence(CLK_GLOBAL_MEM_FENCE);"
LOOPS = {
    "break": f"for (;;) if ({TAKE}) {{ {COUNT} atomic_xchg(lock, 0); break; }}",
    "return": f"while (true) if ({TAKE}) {{ {COUNT} atomic_xchg(lock, 0); return; }}",
    "flag": f"bool got; do {{ got = {TAKE}; if (got) {{ {COUNT} atomic_xchg(lock, 0); }} }}"
    " while (!got);",
    "continue": f"while (1) {{ if (!({TAKE})) continue; {COUNT} atomic_xchg(lock, 0); break; }}",
    "plain store": f"for (;;) if ({TAKE}) {{ {COUNT} *lock = 0; break; }}",
}


def result(engine: str, source: str, sizes: str, lengths: list[int]) -> list[int]:
    """The last buffer, after a launch on buffers of zeros."""
    body = f"""
        buffers = [upload(context, [0] * length) for length in {lengths}]
        only_kernel(context, os.environ["SOURCE"], "-cl-std=CL3.0")(queue, {sizes}, *buffers)
        print(download(queue, buffers[-1]))
    """
    done = run(*script(body), TREFOIL_ENGINE=engine, TREFOIL_TIMEOUT="60", SOURCE=source)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_the_winner_of_a_lock_goes_on_while_the_losers_spin(engine: str) -> None:
    functions = [
        f"void add{number}(global int *lock, global int *count) {{ {loop} }}"
        for number, loop in enumerate(LOOPS.values())
    ]
    calls = [f"add{number}(locks + {number}, counts + {number});" for number in range(len(LOOPS))]
    kernel = f"kernel void k(global int *locks, global int *counts) {{ {''.join(calls)} }}"
    counts = result(engine, "\n".join([*functions, kernel]), "(128,), (64,)", [len(LOOPS)] * 2)
    assert dict(zip(LOOPS, counts, strict=True)) == dict.fromkeys(LOOPS, 128)


def test_what_a_sub_group_read_under_a_lock_is_its_own_after_a_barrier(engine: str) -> None:
    source = """kernel void k(global int *out) {
        local atomic_int lock;
        local int next;
        bool leads = get_sub_group_local_id() == 0;
        if (get_local_id(0) == 0) { atomic_init(&lock, 0); next = 0; }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (leads)
            while (atomic_exchange_explicit(&lock, 1, memory_order_acquire,
                                            memory_scope_work_group)) {}
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        int ticket = next;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        if (leads) {
            next = ticket + 1;
            atomic_store_explicit(&lock, 0, memory_order_release, memory_scope_work_group);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = ticket;
    }"""
    tickets = result(engine, source, "(128,), (128,)", [128])
    assert sorted(tickets) == [item // 32 for item in range(128)]
