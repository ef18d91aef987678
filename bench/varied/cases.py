"""Kernels of other kinds: bytes and shorts, double, structs, searching, tables and images."""

import zlib

import numpy as np
from case import Case, Image, floats, random
from numpy.lib.stride_tricks import sliding_window_view

i32, f32, f64, u8 = np.int32, np.float32, np.float64, np.uint8


def luma(shrink: int) -> Case:
    rgb = random().integers(0, 256, ((1 << 22) // shrink**2, 3), u8)
    return Case(lambda: ((rgb @ [77, 150, 29] + 128) >> 8).astype(u8), [rgb], (len(rgb),))


def fir(shrink: int) -> Case:
    n, taps = (1 << 20) // shrink**2, random().integers(-500, 500, 31, np.int16)
    x = random().integers(-30000, 30000, n + 30, np.int16)

    def expected() -> np.ndarray:
        sums = np.correlate(x.astype(np.int64), taps)
        return (sums >> 12).clip(-32768, 32767).astype(np.int16)

    return Case(expected, [x, taps, i32(31)], (n,))


def median(shrink: int) -> Case:
    n = 1024 // shrink
    x = random().integers(0, 256, (n, n), u8)
    blocks = sliding_window_view(np.pad(x, 1, "edge"), (3, 3))
    return Case(lambda: np.median(blocks, (2, 3)).astype(u8), [x, i32(n)], (n, n))


def options(shrink: int) -> Case:
    n = (1 << 19) // shrink**2
    price, strike = random().uniform(5, 30, (2, n))
    years = floats(n, seed=2).astype(f64) * 10 + 0.25

    def cdf(x: np.ndarray) -> np.ndarray:
        terms = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153, 0]
        tail = np.polyval(terms, 1 / (1 + 0.2316419 * abs(x))) * np.exp(-x * x / 2)
        return np.where(x > 0, 1 - tail / np.sqrt(2 * np.pi), tail / np.sqrt(2 * np.pi))

    def expected() -> np.ndarray:
        spread = 0.3 * np.sqrt(years)
        d = (np.log(price / strike) + 0.02 * years) / spread + spread / 2
        return price * cdf(d) - strike * np.exp(-0.02 * years) * cdf(d - spread)

    return Case(expected, [price, strike, years, f64(0.02), f64(0.3)], (n,), tolerance=1e-12)


def gemv(shrink: int) -> Case:
    n = 2048 // shrink
    matrix, x = random().random((n, n)), random().random(n)
    return Case(lambda: matrix @ x, [matrix, x, i32(n)], (n,), tolerance=1e-12)


def particles(shrink: int) -> Case:
    before, dt = floats((1 << 19) // shrink**2, 7), f32(0.25)

    def expected() -> np.ndarray:
        p = before.copy()
        p[:, 5] -= f32(9.81) * dt
        p[:, :3] += p[:, 3:6] * dt
        bounces = p[:, 2] < 0
        p[bounces, 2] *= -1
        p[bounces, 5] *= -0.5
        p[:, 6] += dt
        return p

    return Case(expected, [before, dt], (len(before),), tolerance=1e-5, outliers=1e-5)


def spheres(shrink: int) -> Case:
    n, count = 512 // shrink, 64
    scene = (floats(count, 5) * [4, 4, 2, 0.3, 0] + [0, 0, 4, 0.1, 0]).astype(f32)
    scene[:, 4].view(i32)[:] = np.arange(count)

    def expected() -> np.ndarray:
        y, x = np.mgrid[:n, :n] / n
        rays = np.stack([x, y, np.ones_like(x)], 2) / np.sqrt(x * x + y * y + 1)[..., None]
        along = rays @ scene[:, :3].T
        inside = scene[:, 3] ** 2 - (scene[:, :3] ** 2).sum(1) + along**2
        distances = np.where(inside > 0, along - np.sqrt(abs(inside)), np.inf)
        return np.where((inside > 0).any(2), distances.argmin(2), -1).astype(i32)

    return Case(expected, [scene, i32(count), i32(n)], (n, n), outliers=0.002)


def binary_search(shrink: int) -> Case:
    rng = random()
    table = np.sort(rng.integers(0, 1 << 32, 1 << 16, np.uint32))
    keys = rng.integers(0, 1 << 32, (1 << 18) // shrink**2, np.uint32)
    arguments = [table, keys, i32(table.size)]
    return Case(lambda: np.searchsorted(table, keys).astype(i32), arguments, (keys.size,))


def substring(shrink: int) -> Case:
    n, rng = (1 << 22) // shrink**2, random()
    text, pattern = rng.integers(97, 113, n + 11, np.int8), rng.integers(97, 113, 12, np.int8)

    def expected() -> np.ndarray:
        return np.cumprod(sliding_window_view(text, 12) == pattern, 1, u8).sum(1, u8)

    return Case(expected, [text, pattern, i32(12)], (n,))


def edit_distance(shrink: int) -> Case:
    rng = random()
    words, query = rng.integers(0, 4, ((1 << 14) // shrink**2, 32), u8), rng.integers(0, 4, 30, u8)

    def expected() -> np.ndarray:
        row = np.repeat(np.arange(31, dtype=i32)[:, None], len(words), 1)
        for i, letters in enumerate(words.T):
            above, row = row, np.full_like(row, i + 1)
            for j, letter in enumerate(query):
                gap = np.minimum(above[j + 1], row[j]) + 1
                row[j + 1] = np.minimum(gap, above[j] + (letters != letter))
        return row[-1]

    return Case(expected, [words, query, i32(30)], (len(words),))


def fft(shrink: int) -> Case:
    x = floats(1024 // shrink**2, 1024)

    def expected() -> np.ndarray:
        return np.fft.fft(x.view(np.complex64)).astype(np.complex64).view(f32)

    return Case(expected, [x], (x.size // 4,), (256,), 1e-5)


def resample(shrink: int) -> Case:
    n = 512 // shrink
    texels = random().integers(0, 256, (n, n, 4), u8)

    def expected() -> np.ndarray:
        place = ((np.arange(2 * n) + 0.5) / 2 - 0.5).clip(0, n - 1)
        weights = np.maximum(0, 1 - abs(place[:, None] - np.arange(n)))
        channels = weights @ texels.transpose(2, 0, 1) @ weights.T
        return np.ascontiguousarray(np.rint(channels.transpose(1, 2, 0)), u8)

    return Case(expected, [Image(texels), f32(0.5)], (2 * n, 2 * n), tolerance=1.5 / 255)


def crc(shrink: int) -> Case:
    blocks = random().integers(0, 256, ((1 << 14) // shrink**2, 256), u8)
    table = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        table = table >> 1 ^ (table & 1) * np.uint32(0xEDB88320)

    def expected() -> np.ndarray:
        return np.array([zlib.crc32(block) for block in blocks], np.uint32)

    return Case(expected, [blocks, table, i32(256)], (len(blocks),))


def kmeans(shrink: int) -> Case:
    points, centres = floats((1 << 16) // shrink**2, 12), floats(24, 12, seed=2)

    def expected() -> np.ndarray:
        return ((points[:, None] - centres) ** 2).sum(2).argmin(1).astype(i32)

    return Case(expected, [points, centres, i32(24), i32(12)], (len(points),), outliers=1e-3)
