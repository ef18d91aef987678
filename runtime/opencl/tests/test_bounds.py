"""The bounds check leaves valid accesses alone, whatever lies or strays beside them."""

import json
import textwrap

import pytest
from client import run, script

pytestmark = pytest.mark.parametrize("engine", ["sim", "jit", "auto"])


def outcome(engine: str, source: str, body: str) -> tuple[list[int], str]:
    """What `body` leaves in `out`, and the reports. It has the kernel `k`."""
    start = 'k = only_kernel(context, os.environ["SOURCE"], "-cl-std=CL3.0")\n'
    lines = start + textwrap.dedent(body) + "\nprint(download(queue, out))"
    done = run(*script(lines), TREFOIL_ENGINE=engine, SOURCE=source)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


SPANS = """typedef struct { global const int *begin, *end; } Span;
kernel void k(global int *out, global const int *a, global const int *b, int n, int back) {
    Span spans[2] = {{a, a + n}, {b, b + n}};
    out[get_global_id(0)] = spans[get_global_id(0)].end[back];
}"""
HALVES = """
    whole, out = upload(context, range(512)), upload(context, [9, 9])
    a, b = whole.get_sub_region(0, 1024), whole.get_sub_region(1024, 1024)
    k(queue, (2,), None, out, a, b, np.int32(256), np.int32({}))
"""


def test_an_end_pointer_reaches_its_own_sub_buffer_where_another_begins(engine: str) -> None:
    assert outcome(engine, SPANS, HALVES.format(-1)) == ([255, 511], "")


def test_an_end_pointer_that_leaves_both_sub_buffers_is_reported(engine: str) -> None:
    values, reports = outcome(engine, SPANS, HALVES.format(-257))
    assert values == [0, 0] and "reads 4 bytes at offset -4 of `a`" in reports


def test_overlapping_sub_buffers_in_a_table_keep_their_own_bounds(engine: str) -> None:
    source = """kernel void k(global int *out, global const int *a, global const int *b, int n) {
        global const int *windows[2] = {a, b};
        out[get_global_id(0)] = windows[get_global_id(0)][n];
    }"""
    body = """
        whole, out = upload(context, range(1024)), upload(context, [0, 0])
        a, b = whole.get_sub_region(0, 2048), whole.get_sub_region(1024, 1536)
        k(queue, (2,), None, out, a, b, np.int32(300))
    """
    assert outcome(engine, source, body) == ([300, 556], "")


def test_a_uint_index_wraps_in_a_buffer_that_goes_on(engine: str) -> None:
    source = """kernel void k(global int *out, global const uchar *a, uint start) {
        uint i = start + 4 * (uint)get_global_id(0);
        out[get_global_id(0)] = a[i] + a[i + 1];
    }"""
    body = """
        import mmap
        pages = mmap.mmap(-1, 2**32 + 4096, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        for offset, byte in (0, 1), (2**32 - 512, 2), (2**32, 100):
            pages[offset : offset + 512] = bytes([byte]) * 512
        out = upload(context, [0] * 64)
        if context.devices[0].max_mem_alloc_size < len(pages):
            print("[]")
            sys.exit()
        a = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=pages)
        k(queue, (64,), (64,), out, a, np.uint32(2**32 - 9))
    """
    values, reports = outcome(engine, source, body)
    if not values:
        pytest.skip("the machine has too little memory for such a buffer")
    assert (values, reports) == ([4, 4, 3] + [2] * 61, "")


def test_the_neighbours_of_a_stray_access_go_ahead(engine: str) -> None:
    source = """kernel void k(global int *out, global const int *a) {
        uint i = 2 * get_global_id(0);
        int sum = a[i - 1] + a[i];
        out[i - 1] = -1;
        out[i] = sum;
    }"""
    body = """
        out = upload(context, [7] * 128)
        k(queue, (64,), (64,), out, upload(context, range(100, 228)))
    """
    values, reports = outcome(engine, source, body)
    assert values[:5] == [100, -1, 203, -1, 207] and values[-1] == 7
    assert reports.count("trefoil: oob-") == 2


@pytest.mark.parametrize(("element", "size"), [("int", 4), ("char", 1)])
@pytest.mark.parametrize("items", [1, 8])
def test_a_wide_vector_is_judged_four_components_at_a_time(
    engine: str, element: str, size: int, items: int
) -> None:
    """The last vector has ten components inside, of which eight are in whole chunks."""
    source = f"""kernel void k(global {element}16 *out) {{
        out[get_global_id(0)] += ({element})1;
    }}"""
    count = 16 * items - 6
    body = f"""
        values = np.full(16 * {items}, 5, "i{size}")
        whole = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        k(queue, ({items},), ({items},), whole.get_sub_region(0, {count * size}))
        cl.enqueue_copy(queue, values, whole)
        out = upload(context, values)
    """
    values, reports = outcome(engine, source, body)
    assert values == [6] * (count - 2) + [5] * 8
    assert f"writes {4 * size} bytes at offset {(count - 2) * size} of `out`" in reports


def test_strays_to_one_place_are_counted_for_each_work_item(engine: str) -> None:
    source = "kernel void k(global int *out) { out[get_global_id(0)] = out[1000]; }"
    body = "out = upload(context, [9] * 64); k(queue, (64,), (64,), out)"
    values, reports = outcome(engine, source, body)
    assert values == [0] * 64 and "(64 times)" in reports
