#!/usr/bin/env python3
"""Build, launch and release on 16 threads; fail on a wrong result or on growth in memory.

trefoil exec -- runtime/opencl/tests/soak.py SECONDS
"""

import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyopencl as cl
from client import download, only_kernel, upload

THREADS, SAMPLES = 16, 10
# The allocator's arenas take a while to fill, so the halves of a run are compared with this margin.
MARGIN = 1.25
SOURCE = """kernel void k(global int *x, int n) {
    local int tile[64];
    int i = get_local_id(0), sum = 0;
    tile[i] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < n; k++) sum += tile[63 - i] ^ (k * FACTOR);
    x[get_global_id(0)] = sum;
}"""


def work(thread: int, deadline: float) -> int:
    """Some rounds are long enough to start the compiler, and are released while it works."""
    for done in itertools.count():
        if done and time.monotonic() > deadline:
            break
        context = cl.Context(cl.get_platforms()[0].get_devices())
        queue, factor, rounds = cl.CommandQueue(context), done * THREADS + thread, 10 ** (done % 4)
        x = np.arange(1024, dtype=np.int32)
        buffer = upload(context, x)
        kernel = only_kernel(context, SOURCE, f"-DFACTOR={factor}")
        kernel(queue, x.shape, (64,), buffer, np.int32(rounds))
        terms = x.reshape(-1, 64)[:, ::-1].reshape(-1, 1) ^ np.arange(rounds) * factor
        assert download(queue, buffer) == terms.sum(axis=1).astype(np.int32).tolist()
    return done


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256


def main(seconds: float) -> None:
    deadline, sizes = time.monotonic() + seconds, []
    with ThreadPoolExecutor(THREADS) as pool:
        rounds = [pool.submit(work, thread, deadline) for thread in range(THREADS)]
        for _ in range(SAMPLES):
            time.sleep(seconds / SAMPLES)
            sizes.append(round(resident_megabytes()))
    print(f"{sum(future.result() for future in rounds)} programs right; resident MB: {sizes}")
    if seconds >= 60 and max(sizes[SAMPLES // 2 :]) > MARGIN * max(sizes[: SAMPLES // 2]):
        sys.exit("memory grew")


if __name__ == "__main__":
    main(float(sys.argv[1]))
