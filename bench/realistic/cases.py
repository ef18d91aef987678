"""The shapes of real programs' kernels: small groups, structs, local atomics and long bodies."""

import numpy as np
from case import Case, floats, random
from numpy.lib.stride_tricks import sliding_window_view

i32, u8, u32 = np.int32, np.uint8, np.uint32


def warp_tiles(shrink: int) -> Case:
    warps, tiles = 512 // shrink**2, 4
    atoms = floats(warps + tiles, 32, 4)

    def pulls(ahead: int) -> np.ndarray:
        mine, others = atoms[:warps, None], atoms[ahead : ahead + warps, :, None]
        apart = np.square(others[..., :3] - mine[..., :3]).sum(-1)
        return (mine[..., 3] * others[..., 3] / np.sqrt(apart + 1)).sum(-1)

    def expected() -> np.ndarray:
        return np.sum([pulls(ahead) for ahead in range(tiles)], 0)

    return Case(expected, [atoms, i32(tiles)], (32 * warps,), (32,), 1e-4)


def float_histogram(shrink: int) -> Case:
    groups = 256 // shrink**2
    bins, weights = random().integers(0, 64, (groups, 4096), u8), floats(groups, 4096)

    def expected() -> np.ndarray:
        places = bins + 64 * np.arange(groups)[:, None]
        return np.bincount(places.ravel(), weights.ravel()).astype(np.float32)

    return Case(expected, [bins, weights], (64 * groups,), (64,), 1e-4)


def table_rounds(shrink: int) -> Case:
    n = (1 << 15) // shrink**2
    blocks, table = random().integers(0, 2**32, (n, 4), u32), random().integers(0, 2**32, 256, u32)

    def expected() -> np.ndarray:
        v = blocks.copy()
        for turn in range(256):
            other = v[:, (turn + 1) % 4]
            v[:, turn % 4] += table[other >> 8 * (turn % 4) & 255] ^ other
        return v

    return Case(expected, [blocks, table], (n,))


def byte_stencil(shrink: int) -> Case:
    n = 2048 // shrink
    padded = random().integers(0, 256, (n + 4, n + 4), u8)
    blocks = sliding_window_view(padded, (5, 5))
    return Case(lambda: blocks.max((2, 3)), [padded, i32(n)], (n // 4, n))


def private_counts(shrink: int) -> Case:
    keys = random().integers(0, 2**32, (64, (1 << 15) // shrink**2), u32)

    def expected() -> np.ndarray:
        return np.max([(keys & 15 == digit).sum(0, u32) for digit in range(16)], 0)

    return Case(expected, [keys], (keys.shape[1],))
