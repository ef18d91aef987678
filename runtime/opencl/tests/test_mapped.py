"""The `mapped` check: launches and transfers on bytes that the host has mapped."""

import re

import pytest
from client import run, script

PRELUDE = """
    x, y = upload(context, [1] * 128), upload(context, [1] * 128)
    READ, WRITE = cl.map_flags.READ, cl.map_flags.WRITE
    def mapped(buffer, flags, first=0, count=128):
        return cl.enqueue_map_buffer(queue, buffer, flags, 4 * first, count, np.int32)[0]
    source = "kernel void k(global int *to, global int *from, int n) { if (n) to[n] = from[n]; }"
    kernel = only_kernel(context, source)
    def copy(to, origin, n=1, **more):
        return kernel(queue, (1,), None, to, origin, np.int32(n), **more)
    texel = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
    image = image_of(context, "image2d", texel, (8, 8), np.zeros(64, np.float32))
    def left_half(flags):
        return cl.enqueue_map_image(queue, image, flags, (0, 0), (4, 8), (8, 4), np.float32)[0]
    def paint(column):
        source = "kernel void k(write_only image2d_t i) { write_imagef(i, (int2)(X, 3), 1.0f); }"
        only_kernel(context, source, f"-DX={column}")(queue, (1,), None, image)
"""

FAULTY = {
    "m = mapped(x, WRITE); copy(x, y)": "writes 4 bytes at offset 4 of `to` (global, 512 bytes), "
    "which the host has mapped for writing",
    "m = mapped(y, WRITE); copy(x, y)": "reads 4 bytes at offset 4 of `from`",
    "m = mapped(x, READ); copy(x, y)": "which the host has mapped for reading",
    "m = mapped(x, WRITE, 33, 1); copy(x.get_sub_region(128, 128), y)": "at offset 4 of `to`",
    "m = mapped(x.get_sub_region(128, 128), WRITE, 0, 32); copy(x, y, 40)": "at offset 160",
    "m = left_half(READ); paint(3)": "which the host has mapped for reading",
    "m = mapped(x, WRITE); download(queue, x)": "a transfer reads from a region of 512 bytes",
    "m = mapped(x, READ, 8, 1); cl.enqueue_copy(queue, x, y)": "writes to a region of 4 bytes",
    "m = mapped(x, READ); cl.enqueue_fill_buffer(queue, x, np.int32(0), 0, 4)": "a transfer writes",
    "m = left_half(WRITE); cl.enqueue_fill_image(queue, image, np.zeros(4), (3, 7), (5, 1))": (
        "a transfer writes"
    ),
}

CORRECT = [
    "m = mapped(y, READ); copy(x, y)",
    "m = mapped(x, READ); copy(x, y, 0)",
    "m = mapped(x, WRITE); m.base.release(); copy(x, y)",
    "m = mapped(x, WRITE, 0, 32); copy(x.get_sub_region(128, 128), y)",
    "m = mapped(x, WRITE, 2, 126); copy(x, y)",
    "m = left_half(WRITE); paint(4)",
    "m = left_half(WRITE); cl.enqueue_fill_image(queue, image, np.zeros(4), (4, 0), (4, 8))",
    "m = mapped(x, READ); download(queue, x)",
    # Pinned memory: the mapped bytes are only the host's side of a transfer.
    "m = mapped(x, WRITE); cl.enqueue_copy(queue, y, m); cl.enqueue_copy(queue, m, y)",
    # The launch is enqueued while the buffer is mapped, and runs once it no longer is.
    """m, other = mapped(x, WRITE), cl.CommandQueue(context)
    gate = cl.UserEvent(context)
    copy(x, y, wait_for=[gate])
    m.base.release(other).wait()
    gate.set_status(0)""",
]


def errors_of(statements: str, **variables: str) -> str:
    body = f"{PRELUDE}    {statements}\n    queue.finish()"
    done = run(*script(body), **({"TREFOIL_CHECK": "mapped"} | variables))
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("engine", ["sim", "jit"])
@pytest.mark.parametrize("statements", FAULTY)
def test_a_use_of_mapped_bytes_is_reported(statements: str, engine: str) -> None:
    errors = errors_of(statements, TREFOIL_ENGINE=engine)
    [report] = re.findall(r"^trefoil: mapped: .*", errors, re.MULTILINE)
    assert FAULTY[statements] in report


@pytest.mark.parametrize("engine", ["sim", "jit"])
@pytest.mark.parametrize("statements", CORRECT)
def test_what_opencl_allows_of_a_mapped_object_is_not(statements: str, engine: str) -> None:
    assert errors_of(statements, TREFOIL_ENGINE=engine) == ""


def test_all_includes_it_and_the_default_does_not() -> None:
    fault = next(iter(FAULTY))
    assert "trefoil: mapped: <source>:1:" in errors_of(fault, TREFOIL_CHECK="all")
    assert errors_of(fault, TREFOIL_CHECK="bounds") == ""
