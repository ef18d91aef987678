"""LightGBM: boosts trees with its OpenCL histograms, checked against its CPU learner."""

import time

import lightgbm as lgb
import numpy as np

rng = np.random.default_rng(1)
x = rng.standard_normal((100_000, 16))
y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + 0.1 * x[:, 3:].sum(1)
common = {
    "objective": "regression",
    "max_bin": 63,
    "num_leaves": 15,
    "num_threads": 1,
    "verbose": -1,
}


def train(more: dict[str, object]) -> tuple[float, float]:
    booster = lgb.Booster(common | more, lgb.Dataset(x, y, params=common))
    booster.update()
    start = time.perf_counter()
    for _ in range(10):
        booster.update()
    seconds = time.perf_counter() - start
    return np.square(booster.predict(x) - y).mean(), seconds


# LightGBM raises an error, rather than fall back, if it has no OpenCL device.
loss, seconds = train({"device_type": "gpu", "gpu_platform_id": 0, "gpu_device_id": 0})
expected, _ = train({})
print(f"loss {loss:.5f}, on the CPU {expected:.5f}")
assert abs(loss - expected) < 0.01 * expected
print(f"work_seconds={seconds:.3f}")
