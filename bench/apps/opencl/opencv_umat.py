"""OpenCV: filters, features and optical flow on UMat, checked against its CPU code."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":GPU|CPU:")  # Without this it takes only GPUs.
os.environ.setdefault(
    "OPENCV_OPENCL_RAISE_ERROR", "1"
)  # Without this it falls back to the CPU in silence.
import cv2
import numpy as np

assert cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL(), "OpenCV has no OpenCL device"
print("device:", cv2.ocl.Device_getDefault().name())
rng = np.random.default_rng(1)
colour = cv2.resize(
    rng.integers(0, 256, (45, 80, 3), np.uint8), (1280, 720), interpolation=cv2.INTER_CUBIC
)
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
real, small = grey.astype(np.float32), grey[:240, :320].copy()
turn = cv2.getRotationMatrix2D((640, 360), 17, 0.9)
# For each step: the function, its inputs, and the largest mean difference from the CPU's result.
steps: dict[str, tuple[Callable[..., Any], list[np.ndarray], float]] = {
    "cvtColor": (lambda a: cv2.cvtColor(a, cv2.COLOR_BGR2HSV), [colour], 0.5),
    "GaussianBlur": (lambda a: cv2.GaussianBlur(a, (7, 7), 1.5), [colour], 0.5),
    "medianBlur": (lambda a: cv2.medianBlur(a, 5), [grey], 0),
    "bilateralFilter": (lambda a: cv2.bilateralFilter(a, 7, 30, 3), [grey], 0.5),
    "resize": (lambda a: cv2.resize(a, (1700, 1000)), [colour], 0.5),
    "warpAffine": (lambda a: cv2.warpAffine(a, turn, (1280, 720)), [colour], 0.5),
    "dilate": (lambda a: cv2.dilate(a, np.ones((5, 5), np.uint8)), [grey], 0),
    "Canny": (lambda a: cv2.Canny(a, 30, 90), [grey], 0.5),
    "equalizeHist": (cv2.equalizeHist, [grey], 0.5),
    "cornerHarris": (lambda a: cv2.cornerHarris(a, 3, 3, 0.04), [real], 0.5),
    "dft": (lambda a: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE), [real], 1e-3),
    "nlMeans": (lambda a: cv2.fastNlMeansDenoising(a, None, 10, 7, 11), [small], 1),
    "Farneback": (
        lambda a, b: cv2.calcOpticalFlowFarneback(a, b, None, 0.5, 3, 15, 3, 5, 1.2, 0),
        [small, np.roll(small, 2, 1)],
        0.1,
    ),
}
total, wrong = 0.0, []
for name, (function, inputs, tolerance) in steps.items():
    if sys.argv[1:] and name not in sys.argv[1:]:
        continue
    on_device, times = [cv2.UMat(a) for a in inputs], []
    assert on_device[0].handle(cv2.ACCESS_READ), "the UMat has no OpenCL buffer"
    for _ in range(6):
        start = time.perf_counter()
        result = function(*on_device).get()
        times.append(time.perf_counter() - start)
    error = np.abs(result.astype(float) - function(*inputs)).mean()
    print(f"{name}: first {times[0]:.3f} s, then {sum(times[1:]):.3f} s, error {error:.2g}")
    total += sum(times[1:])
    if not error <= tolerance:
        wrong.append(name)
assert cv2.ocl.useOpenCL() and not wrong, wrong
print(f"work_seconds={total:.3f}")
