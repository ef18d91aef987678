#!/usr/bin/env python3
"""Time pairs of launches that do the same work, of which one has an awkward way to its data.

    trefoil exec --engine jit -- bench/cliffs.py

A ratio far above 1 is a cliff. The largest case needs a buffer of over 2 GiB.
"""

import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl

N = 1 << 21
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
Launch = Callable[[], object]


def buffer(values: np.ndarray) -> cl.Buffer:
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)


out = buffer(np.zeros(N, np.int32))
places = buffer((np.arange(N) * 7 % N + 1).astype(np.uint32))


def launch(parameters: str, value: str, *args: object, items: int = N, start: str = "") -> Launch:
    source = f"""kernel void k(global int *out, {parameters}) {{
        uint i = get_global_id(0); {start} out[i] = {value}; }}"""
    kernel = cl.Kernel(cl.Program(context, source).build(), "k")
    return lambda: kernel(queue, (items,), None, out, *args)


def seconds(run: Launch) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        run()
        queue.finish()
        times.append(time.perf_counter() - start)
    return min(times)


def one_based_index() -> list[float]:
    parameters, a = "global const int *a, global const uint *x", buffer(np.ones(N, np.int32))
    values = "a[x[i] - 1]", "a[(size_t)x[i] - 1]"
    return [seconds(launch(parameters, value, a, places)) for value in values]


def far_into_a_buffer(index: str, far: int) -> list[float]:
    parameters, times = "global const uchar *a, global const uint *x, uint start", []
    for start in 0, far:
        a = cl.Buffer(context, cl.mem_flags.READ_WRITE, start + 2 * N)
        times.append(seconds(launch(parameters, f"a[{index}]", a, places, np.uint32(start))))
    return times


def below_an_svm_pointer() -> list[float]:
    block = cl.fsvm_empty(context, 2 * N, np.int32)
    block[:] = 1
    runs = [
        launch("global const int *a, int back", "a[(int)i - back]", cl.SVM(block[n:]), np.int32(n))
        for n in (0, N)
    ]
    return [seconds(run) for run in runs]


def unaligned_private_vector() -> list[float]:
    start = "uchar bytes[24]; for (int j = 0; j < 24; j++) bytes[j] = i + j;"
    value = "as_int(vload4(0, bytes + (x[i] & mask)))"
    parameters = "global const uint *x, uint mask"
    return [seconds(launch(parameters, value, places, np.uint32(m), start=start)) for m in (12, 15)]


def prime_global_size() -> list[float]:
    runs = [launch("global const uint *x", "x[i] * 3", places, items=n) for n in (2**20, 1_048_573)]
    return [seconds(run) for run in runs]


def many_svm_blocks() -> list[float]:
    run, blocks = launch("int x", "x", np.int32(1), items=1), []

    def allocate() -> None:
        blocks.append(cl.SVMAllocation(context, 256, 0, cl.svm_mem_flags.READ_WRITE))

    def rounds() -> None:
        for _ in range(100):
            allocate()
            run()

    few = seconds(rounds)
    for _ in range(20_000):
        allocate()
    return [few, seconds(rounds)]


CASES: dict[str, Callable[[], list[float]]] = {
    "a one-based index in 64 bits": one_based_index,
    "a uint index past 2 GiB": lambda: far_into_a_buffer("start + i", 2**31 + 4096),
    "byte gathers past 1 GiB": lambda: far_into_a_buffer("start + x[i]", 2**30 + 4096),
    "below an SVM pointer": below_an_svm_pointer,
    "an unaligned private vload4": unaligned_private_vector,
    "a prime global size": prime_global_size,
    "launching with 20,000 SVM blocks": many_svm_blocks,
}

print(f"{'':34}{'usual ms':>10}{'awkward':>10}{'ratio':>8}")
for name, case in CASES.items():
    usual, awkward = case()
    print(f"{name:34}{usual * 1e3:10.2f}{awkward * 1e3:10.2f}{awkward / usual:8.2f}")
