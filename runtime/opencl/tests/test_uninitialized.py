"""What the `uninit` check knows of buffers, images and shared memory."""

import re

import pytest
from client import run, script

COPY = """
    def copy(source, items=1):
        text = "kernel void k(global int *to, global int *from) {\\n"
        text += "int value = from[get_global_id(0)];\\n to[get_global_id(0)] = value; }"
        only_kernel(context, text)(queue, (items,), None, upload(context, [0] * items), source)

    def fill(destination, items):
        text = "kernel void k(global int *x) { x[get_global_id(0)] = 1; }"
        only_kernel(context, text)(queue, (items,), None, destination)
"""


@pytest.fixture(params=["sim", "jit"])
def engine(request: pytest.FixtureRequest) -> str:
    return str(request.param)


def reports(body: str, engine: str) -> list[str]:
    program = script(COPY + body + "queue.finish()")
    done = run(*program, TREFOIL_ENGINE=engine, TREFOIL_CHECK="all")
    assert done.returncode == 0, done.stderr
    return re.findall(r"^trefoil: (?!\d+ report)(.*)", done.stderr, re.MULTILINE)


def hints(body: str, engine: str) -> list[str]:
    """Where each report, which must be of this check, says that the value was read."""
    found = reports(body, engine)
    assert all(report.startswith("uninit:") for report in found), found
    return [report.partition("it last read one ")[2].partition(", at ")[0] for report in found]


def test_a_report_names_the_last_bad_read(engine: str) -> None:
    body = """
    buffer = cl.Buffer(context, 0, 4096)
    fill(buffer, 1023)
    copy(buffer, 1024)
    """
    (report,) = reports(body, engine)
    assert report.startswith("uninit: <source>:3:")
    assert "one at offset 4092 of `from` (global, 4096 bytes), at <source>:2:" in report


def test_the_last_bad_read_may_be_in_a_call_and_before_a_barrier(engine: str) -> None:
    body = """
    source = '''__attribute__((noinline)) int at(local int *p, int i) { return p[i]; }
        kernel void k(global int *x) {
            local int tile[70];
            int l = get_local_id(0);
            if (l != 40) tile[l] = l;
            int value = at(tile, l);
            barrier(CLK_LOCAL_MEM_FENCE);
            x[l] = value + tile[0];
        }'''
    only_kernel(context, source)(queue, (64,), (64,), upload(context, [0] * 64))
    """
    assert hints(body, engine) == ["at offset 160 of `tile` (local, 280 bytes)"]


def test_one_kernel_meets_buffers_in_every_state(engine: str) -> None:
    body = """
    source = "kernel void k(global int *a, global int *b) { a[get_global_id(0)] = b[63]; }"
    step = only_kernel(context, source)
    full, first, second = upload(context, [0] * 64), *(cl.Buffer(context, 0, 256) for _ in "12")
    for to, items, source in (first, 64, full), (full, 64, first), (second, LAST, first):
        step(queue, (items,), None, to, source).wait()
    step(queue, (64,), None, full, second)
    """
    assert hints(body.replace("LAST", "64"), engine) == []
    assert hints(body.replace("LAST", "63"), engine) == ["at offset 252 of `b` (global, 256 bytes)"]


def test_a_sub_buffer_shares_what_is_known_with_its_parent(engine: str) -> None:
    body = """
    whole = cl.Buffer(context, 0, 512)
    fill(whole.get_sub_region(0, 128), 32)
    fill(whole.get_sub_region(128, 128), 8)
    copy(whole, ITEMS)
    """
    assert hints(body.replace("ITEMS", "40"), engine) == []
    assert len(hints(body.replace("ITEMS", "41"), engine)) == 1


def test_a_store_by_a_pointer_from_outside_its_buffer_counts(engine: str) -> None:
    body = """
    buffer = cl.Buffer(context, 0, 64)
    source = "kernel void k(global int *x) { global int *volatile p = x - 4; p[4] = 1; }"
    only_kernel(context, source)(queue, (1,), None, buffer)
    copy(buffer, ITEMS)
    """
    assert hints(body.replace("ITEMS", "1"), engine) == []
    assert len(hints(body.replace("ITEMS", "2"), engine)) == 1


def test_components_that_are_not_stored_stay_uninitialised(engine: str) -> None:
    body = """
    source = "kernel void k(global int4 *x, global int4 *y) { x->x = 1; USE; }"
    only_kernel(context, source)(queue, (1,), None, *(cl.Buffer(context, 0, 16) for _ in "xy"))
    """
    assert hints(body.replace("USE", "y->w = x->x"), engine) == []
    assert len(hints(body.replace("USE", "y->w = x->y"), engine)) == 1
    assert len(hints(body.replace("USE", "int4 v = *x; v.y = 2; *y = v"), engine)) == 1


def test_an_image_is_uninitialised_until_something_writes_it(engine: str) -> None:
    body = """
    texel = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
    image = cl.create_image(context, 0, texel, (4, 4))
    cl.enqueue_copy(queue, image, np.zeros(16, np.uint8), origin=(0, 0), region=(2, 2))
    source = "kernel void k(write_only image2d_t i) { write_imagef(i, (int2)3, 1.0f); }"
    only_kernel(context, source)(queue, (1,), None, image)
    source = '''kernel void k(read_only image2d_t i, global float *x, int2 at) {
        const sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        *x = read_imagef(i, nearest, at).y; }'''
    read = only_kernel(context, source)
    for at in PLACES:
        read(queue, (1,), None, image, upload(context, [0]), np.int32(at))
    """
    assert hints(body.replace("PLACES", "(1, 1), (3, 3), (2, 4), (-1, 3)"), engine) == []
    for place in "(2, 3)", "(3, 0)":
        assert len(hints(body.replace("PLACES", f"[{place}]"), engine)) == 1


def test_coarse_grained_shared_memory_is_followed(engine: str) -> None:
    body = """
    array = cl.csvm_empty(context, 16, np.int32)
    block = cl.SVM(array)
    cl.enqueue_svm_memfill(queue, cl.SVM(array[:2]), np.int32([5]))
    holder = upload(context, np.uint64([array.ctypes.data + 8]).view(np.int32))
    source = "kernel void k(global ulong *p) { *(global int *)*p = 1; }"
    only_kernel(context, source)(queue, (1,), None, holder)
    MAP
    copy(block, ITEMS)
    """
    unmapped = body.replace("MAP", "pass")
    assert hints(unmapped.replace("ITEMS", "3"), engine) == []
    assert len(hints(unmapped.replace("ITEMS", "4"), engine)) == 1
    mapped = body.replace("MAP", "with block.map_rw(queue): pass")
    assert hints(mapped.replace("ITEMS", "16"), engine) == []


def test_fine_grained_shared_memory_counts_as_initialised(engine: str) -> None:
    body = """
    block = cl.fsvm_empty(context, 16, np.int32)
    block[:] = 1
    copy(cl.SVM(block), 16)
    """
    assert hints(body, engine) == []


def test_a_store_below_a_pointer_into_a_shared_block_counts(engine: str) -> None:
    body = """
    block = cl.csvm_empty(context, 16, np.int32)
    source = "kernel void k(global int *x) { x[(int)get_global_id(0) - 8] = 1; }"
    only_kernel(context, source)(queue, (12,), None, cl.SVM(block[8:]))
    copy(cl.SVM(block), ITEMS)
    """
    assert hints(body.replace("ITEMS", "12"), engine) == []
    assert len(hints(body.replace("ITEMS", "13"), engine)) == 1


@pytest.mark.parametrize("kind", ["Device", "Shared", "Host"])
def test_of_unified_memory_only_the_devices_is_followed(kind: str) -> None:
    body = f"""
    from c_client import Scene
    c = Scene()
    kernel = c.kernel("kernel void k(global int *x) {{ *x += 1; }}", "k")
    c.call("clSetKernelArgMemPointerINTEL", kernel, 0, c.allocate(4, "{kind}"))
    c.launch(kernel, 1)
    c.finish()
    """
    assert len(hints(body, "sim")) == (kind == "Device")


def test_a_read_into_coarse_grained_shared_memory_writes_it() -> None:
    body = """
    block = cl.csvm_empty(context, 4, np.int32)
    cl.enqueue_copy(queue, block[:2], upload(context, [1, 2]))
    copy(cl.SVM(block), ITEMS)
    """
    assert hints(body.replace("ITEMS", "2"), "sim") == []
    assert len(hints(body.replace("ITEMS", "3"), "sim")) == 1
