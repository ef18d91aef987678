"""silx: a median filter, convolutions and statistics of an image, checked against NumPy."""

import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl
from numpy.lib.stride_tricks import sliding_window_view
from silx.opencl.convolution import Convolution
from silx.opencl.medfilt import MedianFilter2D
from silx.opencl.statistics import Statistics

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
rng = np.random.default_rng(1)
image, small = rng.random((1024, 1024), np.float32), rng.random((256, 256), np.float32)
taps = np.hanning(11)[1:-1].astype(np.float32)
square = np.outer(taps, taps)


def windows(x: np.ndarray, side: int, mode: str) -> np.ndarray:
    padded = np.pad(x, side // 2, "edge" if mode == "nearest" else "symmetric")
    return sliding_window_view(padded, (side, side))


median = MedianFilter2D(small.shape, (5, 5), ctx=context)
separable = Convolution(image.shape, taps, ctx=context)
whole = Convolution(image.shape, square, ctx=context)
statistics = Statistics(template=image, ctx=context)
blurred = np.einsum("yxij,ij->yx", windows(image, 9, "reflect"), square)
steps: dict[str, tuple[Callable[[], object], object]] = {
    "median": (lambda: median.medfilt2d(small), np.median(windows(small, 5, "nearest"), (2, 3))),
    "separable": (lambda: separable(image), blurred),
    "convolution": (lambda: whole(image), blurred),
    "statistics": (lambda: statistics(image).std, image.std(dtype=float)),
}
total = 0.0
for name, (run, expected) in steps.items():
    times = []
    for _ in range(6):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    np.testing.assert_allclose(np.asarray(result), np.asarray(expected), rtol=1e-3, err_msg=name)
    print(f"{name}: first {times[0]:.3f} s, then {sum(times[1:]):.3f} s")
    total += sum(times[1:])
print(f"work_seconds={total:.3f}")
