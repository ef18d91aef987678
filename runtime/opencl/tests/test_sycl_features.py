"""What SYCL's compilers rely on: Intel's sub-groups, float atomics, the clock and `assert`."""

import numpy as np
import pyopencl as cl
import pytest
from client import download, image_of, only_kernel, run, script, upload

SIZES = [4, 8, 16, 32, 64]


def result_of(
    queue: cl.CommandQueue, body: str, size: int, x: np.ndarray, *more: object
) -> list[int]:
    """`x` after one work-group of two sub-groups."""
    image = ", read_write image2d_t image" if more else ""
    source = f"""__attribute__((intel_reqd_sub_group_size({size})))
    kernel void k(global uint *x{image}) {{ uint i = get_global_id(0); {body} }}"""
    buffer = upload(queue.context, x)
    only_kernel(queue.context, source, "-cl-std=CL3.0")(
        queue, (2 * size,), (2 * size,), buffer, *more
    )
    return download(queue, buffer)


@pytest.mark.parametrize("size", SIZES)
def test_shuffles_reach_into_a_second_operand(queue: cl.CommandQueue, size: int) -> None:
    body = """x[2 * i] = intel_sub_group_shuffle_down(i, i + 1000, 3u);
              x[2 * i + 1] = intel_sub_group_shuffle_up((short)(i + 1000), (short)i, i % 3);"""
    expected = []
    for i in range(2 * size):
        own = list(range(i - i % size, i - i % size + size))
        other = [value + 1000 for value in own]
        expected += [(own + other)[i % size + 3], (other + own)[size + i % size - i % 3]]
    assert result_of(queue, body, size, np.zeros(4 * size)) == expected


@pytest.mark.parametrize("size", [4, 16])
@pytest.mark.parametrize(
    ("suffix", "name"), [("_uc", "uchar"), ("_us", "ushort"), ("", "uint"), ("_ul", "ulong")]
)
def test_blocks_give_each_lane_a_column(
    queue: cl.CommandQueue, size: int, suffix: str, name: str
) -> None:
    body = f"""global {name} *p = (global {name} *)x + get_sub_group_id() * {4 * size};
               {name}4 v = intel_sub_group_block_read{suffix}4(p);
               {name} lane = get_sub_group_local_id();
               intel_sub_group_block_write{suffix}4(p, v.wzyx + lane);"""
    dtype = {"uchar": np.uint8, "ushort": np.uint16, "uint": np.uint32, "ulong": np.uint64}[name]
    x = np.arange(8 * size, dtype=dtype).reshape(2, 4, size)
    expected = x[:, ::-1] + np.arange(size, dtype=dtype)
    assert (
        result_of(queue, body, size, x.ravel().view(np.int32))
        == expected.ravel().view(np.int32).tolist()
    )


def test_image_blocks_repeat_the_edge_and_drop_what_lies_outside(queue: cl.CommandQueue) -> None:
    texels = np.arange(18, dtype=np.int32).reshape(3, 6)
    image_format = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
    image = image_of(queue.context, "image2d", image_format, (6, 3), texels)
    body = """int2 start = (int2)(16 * (int)get_sub_group_id() - 4, 2);
              vstore2(intel_sub_group_block_read2(image, start), i, x);
              intel_sub_group_block_write2(image, (int2)(start.x, -1), (uint2)(100, 200 + i));"""
    read = result_of(queue, body, 4, np.zeros(16), image)
    assert read == np.repeat(texels[2, np.arange(-1, 7).clip(0, 5)], 2).tolist()
    written = np.empty_like(texels)
    cl.enqueue_copy(queue, written, image, origin=(0, 0), region=(6, 3))
    assert written.tolist() == [list(range(201, 207)), *texels[1:].tolist()]


@pytest.mark.parametrize("name", ["float", "double"])
def test_float_atomics(queue: cl.CommandQueue, name: str) -> None:
    body = f"""global atomic_{name} *a = (global atomic_{name} *)x;
               atomic_fetch_add(a, ({name})i); atomic_fetch_sub(a + 1, ({name})0.5);
               atomic_fetch_min(a + 2, -({name})i); atomic_fetch_max(a + 3, ({name})i / 4);"""
    dtype = np.float32 if name == "float" else np.float64
    result = result_of(queue, body, 8, np.ones(4, dtype).view(np.int32))
    assert np.array(result, np.int32).view(dtype).tolist() == [121, -7, -15, 3.75]


def test_the_clock_moves_on_between_two_readings(queue: cl.CommandQueue) -> None:
    body = """ulong before = clock_read_device();
              for (int j = 0; j < 1000; j++) atomic_inc(x + 8);
              x[i] = as_ulong(clock_read_hilo_sub_group()) > before;"""
    assert result_of(queue, body, 4, np.zeros(9)) == [1] * 8 + [8000]


@pytest.mark.parametrize("engine", ["sim", "jit"])
def test_a_failed_assertion_is_reported_and_fails_its_launch(engine: str) -> None:
    done = run(
        *script("""
        kernel = only_kernel(context, '''
            void __devicelib_assert_fail(constant char *, constant char *, int, constant char *,
                                         ulong, ulong, ulong, ulong, ulong, ulong);
            kernel void k(global int *x) {
                if (x[get_global_id(0)] < 0) {
                    __devicelib_assert_fail("x >= 0", "sums.cpp", 12, "total", 0, 0, 0, 0, 0, 0);
                    __builtin_unreachable();
                }
            }''')
        kernel(queue, (3,), None, upload(context, [1, 2, 3])).wait()
        with refused("EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"):
            kernel(queue, (3,), None, upload(context, [1, 2, -3])).wait()
    """),
        TREFOIL_ENGINE=engine,
    )
    assert done.returncode == 0, done.stderr
    assert "work-item 2 fails `assert(x >= 0)` at sums.cpp:12, in `total`" in done.stderr
    assert "trefoil: unreachable" not in done.stderr
