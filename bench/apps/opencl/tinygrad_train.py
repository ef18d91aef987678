"""tinygrad: trains a small convolutional network and runs attention, checked against NumPy."""

import os
import time

os.environ["DEV"] = "CL"
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad import Device, Tensor, TinyJit

assert Device.DEFAULT == "CL"
print("device:", Device["CL"].device_name)
rng = np.random.default_rng(1)


def normal(scale: float, *shape: int) -> Tensor:
    return Tensor((scale * rng.standard_normal(shape)).astype(np.float32)).realize()


images, targets = normal(1, 32, 3, 32, 32), normal(1, 32, 10)
weights = [normal(0.2, 32, 3, 3, 3), normal(0.06, 64, 32, 3, 3), normal(0.005, 64 * 6 * 6, 10)]
q, k, v = (normal(1, 8, 256, 64) for _ in range(3))


def forward() -> Tensor:
    x = images
    for w in weights[:2]:
        x = x.conv2d(w).relu().avg_pool2d(2)
    return (x.flatten(1) @ weights[2] - targets).square().mean()


def numpy_loss() -> float:
    x = images.numpy()
    for w in weights[:2]:
        x = np.einsum(
            "nchwij,ocij->nohw", sliding_window_view(x, (3, 3), (2, 3)), w.numpy(), optimize=True
        ).clip(0)
        half = x.shape[2] // 2
        x = x[:, :, : 2 * half, : 2 * half].reshape(32, -1, half, 2, half, 2).mean((3, 5))
    return np.square(x.reshape(32, -1) @ weights[2].numpy() - targets.numpy()).mean()


@TinyJit
def step() -> tuple[Tensor, Tensor]:
    loss = forward()
    gradients = loss.gradient(*weights)
    attended = q.scaled_dot_product_attention(k, v)
    Tensor.realize(loss, attended, *gradients)
    Tensor.realize(*(w.assign(w - 0.005 * g) for w, g in zip(weights, gradients, strict=True)))
    return loss, attended


before = numpy_loss()
np.testing.assert_allclose(step()[0].item(), before, rtol=1e-3)
step()[0].item()  # The second call is the one that TinyJit records.
start = time.perf_counter()
for _ in range(5):
    loss, attended = step()
    loss.item()
seconds = time.perf_counter() - start
after = numpy_loss()
print(f"loss {before:.5f} -> {after:.5f}")
assert after < 0.97 * before
scores = np.exp(q.numpy() @ k.numpy().transpose(0, 2, 1) / 8)
np.testing.assert_allclose(
    attended.numpy(), scores / scores.sum(2, keepdims=True) @ v.numpy(), atol=1e-4
)
print(f"work_seconds={seconds:.3f}")
