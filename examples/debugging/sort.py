"""Sorts 64 keys by their low two bits with sort.cl, and says whether that went right."""

from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
program = cl.Program(context, Path(__file__).with_suffix(".cl").read_text()).build()

keys = np.arange(64, dtype=np.uint32) ** 2 // 3
given, counts, result = (
    cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=keys) for _ in "abc"
)
program.count(queue, (16,), None, given, counts)
program.scan(queue, (64,), (64,), counts, cl.LocalMemory(256))
program.scatter(queue, (16,), None, given, counts, result)

got = np.empty_like(keys)
cl.enqueue_copy(queue, got, result)
print("sorted" if list(got) == sorted(keys, key=lambda key: key % 4) else "wrong")
