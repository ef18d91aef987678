#!/usr/bin/env python3
"""Compare replaying a command buffer with enqueueing its launches. Run under `trefoil exec`."""

import ctypes
import time
from collections.abc import Callable
from ctypes import byref, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np
import pyopencl as cl

LAUNCHES, ROUNDS = 100, 200

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
source = "kernel void add(global int *x) { x[get_global_id(0)] += 1; }"
kernel = cl.Kernel(cl.Program(context, source).build(), "add")
# PyOpenCL has no command buffers, so both ways call the loader directly.
api = ctypes.CDLL("libOpenCL.so.1")
queue_handle, kernel_handle = c_void_p(queue.int_ptr), c_void_p(kernel.int_ptr)


def extension(name: str, result: Any = c_int) -> Any:
    look_up = api.clGetExtensionFunctionAddressForPlatform
    look_up.restype = c_void_p
    platform = c_void_p(context.devices[0].platform.int_ptr)
    return ctypes.CFUNCTYPE(result)(look_up(platform, name.encode()))


def microseconds_a_launch(submit: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        submit()
        queue.finish()
        times.append(time.perf_counter() - start)
    return float(np.median(times)) / LAUNCHES * 1e6


def compare(items: int) -> None:
    values = np.zeros(items, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    kernel.set_args(buffer)
    launch = kernel_handle, 1, None, byref(c_size_t(items)), None, 0, None, None
    create = extension("clCreateCommandBufferKHR", c_void_p)
    recording = c_void_p(create(1, byref(queue_handle), None, None))
    for _ in range(LAUNCHES):
        extension("clCommandNDRangeKernelKHR")(recording, None, None, *launch, None)
    extension("clFinalizeCommandBufferKHR")(recording)
    replay = extension("clEnqueueCommandBufferKHR")

    enqueued = microseconds_a_launch(
        lambda: [api.clEnqueueNDRangeKernel(queue_handle, *launch) for _ in range(LAUNCHES)]
    )
    # The same calls with nothing to do show what Python itself takes.
    calls = microseconds_a_launch(
        lambda: [api.clFlush(queue_handle, *launch) for _ in range(LAUNCHES)]
    )
    replayed = microseconds_a_launch(lambda: replay(0, None, recording, 0, None, None))
    cl.enqueue_copy(queue, values, buffer)
    assert (values == 2 * ROUNDS * LAUNCHES).all()
    print(f"{items:6} work-items: {enqueued:.2f} µs enqueued ({calls:.2f} in Python)", end=", ")
    print(f"{replayed:.2f} µs replayed")


for size in (64, 4096, 65536):
    compare(size)
