"""PyOpenCL's scan, sorts, filter, reduction and random numbers, checked against NumPy."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl import algorithm, bitonic_sort, clmath, clrandom, scan

device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)
print("device:", device.name)
rng = np.random.default_rng(1)
ints, reals = rng.integers(0, 256, 1 << 22, np.int32), rng.random(1 << 22, np.float32)
keys = rng.integers(0, 1 << 16, 1 << 18, np.int32)
d_ints, d_reals, d_keys = (cla.to_device(queue, a) for a in (ints, reals, keys))
prefix = scan.InclusiveScanKernel(context, np.int32, "a+b", neutral="0")
radix = algorithm.RadixSort(context, "int *x", key_expr="x[i]", sort_arg_names=["x"])
bitonic = bitonic_sort.BitonicSort(context)
generator = clrandom.PhiloxGenerator(context, seed=1)


def keep_large() -> np.ndarray:
    kept, count, _ = algorithm.copy_if(d_ints, "ary[i] > 100")
    return kept.get()[: int(count.get())]


steps: dict[str, tuple[Callable[[], Any], Any, float]] = {
    "scan": (lambda: prefix(d_ints, cla.empty_like(d_ints)).get(), np.cumsum(ints), 0),
    "radix_sort": (lambda: radix(d_keys, key_bits=16)[0][0].get(), np.sort(keys), 0),
    "bitonic_sort": (lambda: bitonic(d_keys.copy())[0].get(), np.sort(keys), 0),
    "copy_if": (keep_large, ints[ints > 100], 0),
    "dot": (lambda: cla.dot(d_reals, d_reals).get(), np.square(reals, dtype=float).sum(), 1e-3),
    "elementwise": (
        lambda: (clmath.sin(d_reals) + clmath.exp(d_reals)).get(),
        np.sin(reals) + np.exp(reals),
        1e-5,
    ),
    "normal": (lambda: generator.normal(queue, 1 << 22, np.float32).get()[::16].std(), 1, 1e-2),
}
total = 0.0
for name, (run, expected, tolerance) in steps.items():
    times = []
    for _ in range(6):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    np.testing.assert_allclose(result, expected, rtol=tolerance, err_msg=name)
    print(f"{name}: first {times[0]:.3f} s, then {sum(times[1:]):.3f} s")
    total += sum(times[1:])
print(f"work_seconds={total:.3f}")
