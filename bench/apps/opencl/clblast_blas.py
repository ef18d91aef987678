"""CLBlast: SGEMM, DGEMM, SGEMV, STRSM and SDOT through its C interface, checked against NumPy."""

import ctypes as C
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

lib = C.CDLL("libclblast.so.1")
device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)
handle = C.c_void_p(queue.int_ptr)
ROW_MAJOR, NO_TRANSPOSE, LOWER, NON_UNIT, LEFT = 101, 111, 122, 131, 141
Z, F, D = C.c_size_t, C.c_float, C.c_double
rng = np.random.default_rng(1)
# What does some work and gives its result, and the result that it must give.
Step = tuple[Callable[[], np.ndarray], Any]


def call(name: str, *args: object) -> None:
    status = getattr(lib, "CLBlast" + name)(*args, C.byref(handle), None)
    assert status == 0, f"{name} gave {status}"


def at(array: cla.Array, stride: int) -> tuple[object, ...]:
    return C.c_void_p(array.data.int_ptr), Z(0), Z(stride)


def gemm(name: str, n: int, dtype: type, scalar: type) -> Step:
    a, b = rng.random((2, n, n)).astype(dtype)
    da, db, dc = cla.to_device(queue, a), cla.to_device(queue, b), cla.zeros(queue, (n, n), dtype)

    def run() -> np.ndarray:
        call(
            name,
            ROW_MAJOR,
            NO_TRANSPOSE,
            NO_TRANSPOSE,
            Z(n),
            Z(n),
            Z(n),
            scalar(1),
            *at(da, n),
            *at(db, n),
            scalar(0),
            *at(dc, n),
        )
        return dc.get()

    return run, a @ b


def gemv(n: int) -> Step:
    a, x = rng.random((n, n), np.float32), rng.random(n, np.float32)
    da, dx, dy = cla.to_device(queue, a), cla.to_device(queue, x), cla.zeros(queue, n, np.float32)

    def run() -> np.ndarray:
        for _ in range(10):
            call(
                "Sgemv",
                ROW_MAJOR,
                NO_TRANSPOSE,
                Z(n),
                Z(n),
                F(1),
                *at(da, n),
                *at(dx, 1),
                F(0),
                *at(dy, 1),
            )
        return dy.get()

    return run, a @ x


def trsm(n: int) -> Step:
    a = (np.tril(rng.random((n, n))) + n * np.eye(n)).astype(np.float32)
    x = rng.random((n, n), np.float32) + 1
    da, b = cla.to_device(queue, a), a @ x

    def run() -> np.ndarray:
        db = cla.to_device(queue, b)
        call(
            "Strsm",
            ROW_MAJOR,
            LEFT,
            LOWER,
            NO_TRANSPOSE,
            NON_UNIT,
            Z(n),
            Z(n),
            F(1),
            *at(da, n),
            *at(db, n),
        )
        return db.get()

    return run, x


def dot(n: int) -> Step:
    x = rng.random(n, np.float32)
    dx, out = cla.to_device(queue, x), cla.zeros(queue, 1, np.float32)

    def run() -> np.ndarray:
        for _ in range(10):
            call("Sdot", Z(n), *at(out, 0)[:2], *at(dx, 1), *at(dx, 1))
        return out.get()

    return run, x.astype(float) @ x.astype(float)


steps = {
    "sgemm_1024": gemm("Sgemm", 1024, np.float32, F),
    "sgemm_256": gemm("Sgemm", 256, np.float32, F),
    "dgemm_512": gemm("Dgemm", 512, np.float64, D),
    "sgemv": gemv(2048),
    "strsm": trsm(256),
    "sdot": dot(1 << 22),
}
print("device:", device.name)
total = 0.0
for name, (run, expected) in steps.items():
    times = []
    for _ in range(4):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        np.testing.assert_allclose(result, expected, rtol=1e-3, err_msg=name)
    print(f"{name}: first {times[0]:.3f} s, then {sum(times[1:]):.3f} s")
    total += sum(times[1:])
print(f"work_seconds={total:.3f}")
