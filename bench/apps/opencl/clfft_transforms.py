"""clFFT: batched 1D and a 2D complex transform through its C interface, checked against NumPy."""

import ctypes as C
import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

lib = C.CDLL("libclFFT.so.2")
device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)
queues = C.byref(C.c_void_p(queue.int_ptr))
FORWARD, OUT_OF_PLACE = -1, 2
rng = np.random.default_rng(1)


def call(name: str, *args: object) -> None:
    status = getattr(lib, "clfft" + name)(*args)
    assert status == 0, f"{name} gave {status}"


def transform(batch: int, *sides: int) -> tuple[Callable[[], np.ndarray], np.ndarray]:
    x = rng.standard_normal((batch, *sides, 2), np.float32).view(np.complex64)[..., 0]
    given, result = cla.to_device(queue, x), cla.empty(queue, x.shape, x.dtype)
    plan, lengths = C.c_size_t(), (C.c_size_t * len(sides))(*reversed(sides))
    call("CreateDefaultPlan", C.byref(plan), C.c_void_p(context.int_ptr), len(sides), lengths)
    call("SetResultLocation", plan, OUT_OF_PLACE)
    call("SetPlanBatchSize", plan, C.c_size_t(batch))

    def run() -> np.ndarray:
        buffers = [C.byref(C.c_void_p(array.data.int_ptr)) for array in (given, result)]
        for _ in range(5):
            call("EnqueueTransform", plan, FORWARD, 1, queues, 0, None, None, *buffers, None)
        return result.get()

    return run, np.fft.fftn(x, axes=range(1, x.ndim))


call("Setup", None)
steps = {
    "1024": transform(1024, 1024),
    "360": transform(2048, 360),
    "512x512": transform(2, 512, 512),
}
total = 0.0
for name, (run, expected) in steps.items():
    times = []
    for _ in range(6):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    assert np.linalg.norm(result - expected) < 1e-5 * np.linalg.norm(expected), name
    print(f"{name}: first {times[0]:.3f} s, then {sum(times[1:]):.3f} s")
    total += sum(times[1:])
call("Teardown")
print(f"work_seconds={total:.3f}")
