"""The race check beside a model that compares every pair of accesses."""

import os
import re

import pytest
from client import run, script
from race_model import random_kernel

SEEDS = range(int(os.environ.get("RACE_SEEDS", "60")))


@pytest.fixture(scope="module")
def racy_seeds() -> set[int]:
    return {seed for seed in SEEDS if random_kernel(seed).has_race()}


@pytest.mark.parametrize(("engine", "threads"), [("sim", "1"), ("jit", "3")])
def test_a_random_kernel_is_reported_exactly_if_it_has_a_race(
    racy_seeds: set[int], engine: str, threads: str
) -> None:
    body = f"""
        from race_model import BYTES, random_kernel
        kernels = {{f"k{{seed}}": random_kernel(seed) for seed in {SEEDS}}}
        program = build(context, "".join(one.source(name) for name, one in kernels.items()), "-w")
        words, out = cl.Buffer(context, 0, BYTES), cl.Buffer(context, 0, 1024)
        for name, one in kernels.items():
            cl.Kernel(program, name)(queue, one.global_size, one.local_size, words, out)
        queue.finish()
        """
    settings = {"TREFOIL_ENGINE": engine, "TREFOIL_THREADS": threads, "TREFOIL_CHECK": "race"}
    done = run(*script(body), **settings)
    assert done.returncode == 0, done.stderr
    reported = set(map(int, re.findall(r"trefoil: race: .* in kernel `k(\d+)`", done.stderr)))
    assert len(SEEDS) // 5 < len(racy_seeds) < len(SEEDS) * 4 // 5
    assert reported == racy_seeds
