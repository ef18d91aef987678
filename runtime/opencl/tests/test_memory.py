"""Buffers, transfers and shared virtual memory."""

import numpy as np
import pyopencl as cl
import pytest
from client import ADD, download, only_kernel, refused, upload
from numpy.testing import assert_array_equal

flags = cl.mem_flags


def test_large_transfers_are_whole(queue: cl.CommandQueue) -> None:
    values = np.arange(1_500_003, dtype=np.int32)
    first, second = upload(queue.context, values), upload(queue.context, 0 * values)
    cl.enqueue_fill_buffer(queue, first, np.array([-1, -2], np.int32), 8, 4_000_000)
    cl.enqueue_copy(queue, second, first, byte_count=values.nbytes - 4, dst_offset=4)
    values[2:1_000_002] = np.tile([-1, -2], 500_000)
    assert_array_equal(download(queue, second), np.append(0, values[:-1]))


def test_wrong_buffers_and_regions_are_refused(queue: cl.CommandQueue) -> None:
    context = queue.context
    buffer, sealed = upload(context, range(64)), upload(context, [1], flags.HOST_NO_ACCESS)
    with refused("INVALID_BUFFER_SIZE"):
        cl.Buffer(context, 0, 0)
    with refused("INVALID_BUFFER_SIZE"):
        cl.Buffer(context, 0, 1 << 60)
    with refused("INVALID_VALUE"):
        cl.Buffer(context, flags.READ_ONLY | flags.WRITE_ONLY, 4)
    with refused("INVALID_VALUE"):
        cl.enqueue_copy(queue, np.empty(65, np.int32), buffer)
    with refused("INVALID_VALUE"):
        cl.enqueue_fill_buffer(queue, buffer, np.int32(0), 2, 8)
    with refused("MEM_COPY_OVERLAP"):
        cl.enqueue_copy(queue, buffer, buffer, byte_count=8, dst_offset=4)
    with refused("INVALID_OPERATION"):
        download(queue, sealed)
    with refused("INVALID_CONTEXT"):
        download(queue, upload(cl.Context(context.devices), [1]))
    with refused("MISALIGNED_SUB_BUFFER_OFFSET"):
        buffer.get_sub_region(4, 4)


def test_a_sub_buffer_has_its_own_bounds(
    queue: cl.CommandQueue, capfd: pytest.CaptureFixture[str]
) -> None:
    whole = upload(queue.context, np.zeros(96))
    part = whole.get_sub_region(128, 8)
    only_kernel(queue.context, ADD)(queue, (4,), None, part, np.int32(5))
    assert download(queue, whole) == [0] * 32 + [5, 5] + [0] * 62
    assert "trefoil: oob-write: <source>:1:" in capfd.readouterr().err
    assert part.offset == 128


def test_host_memory_is_used_in_place_even_if_misaligned(queue: cl.CommandQueue) -> None:
    host = np.arange(70, dtype=np.int32)[1:]
    buffer = cl.Buffer(queue.context, flags.USE_HOST_PTR, hostbuf=host)
    only_kernel(queue.context, ADD)(queue, host.shape, None, buffer, np.int32(10))
    cl.enqueue_copy(queue, host, buffer)
    assert_array_equal(host, np.arange(11, 80))


def test_a_map_shows_and_changes_the_buffer(queue: cl.CommandQueue) -> None:
    buffer = upload(queue.context, range(8))
    access = cl.map_flags.READ | cl.map_flags.WRITE
    mapped, _ = cl.enqueue_map_buffer(queue, buffer, access, 8, (3,), np.int32)
    mapped *= 10
    assert buffer.map_count == 1
    assert isinstance(mapped.base, cl.MemoryMap)
    mapped.base.release(queue)
    assert (download(queue, buffer), buffer.map_count) == ([0, 1, 20, 30, 40, 5, 6, 7], 0)


def test_rectangles(queue: cl.CommandQueue) -> None:
    cube = np.arange(4 * 5 * 8, dtype=np.int32).reshape(4, 5, 8)
    buffer, pitches = upload(queue.context, cube), (32, 160)
    part = np.zeros((2, 3, 2), np.int32)
    box = {"host_origin": (0, 0, 0), "region": (8, 3, 2), "buffer_pitches": pitches}
    cl.enqueue_copy(queue, part, buffer, buffer_origin=(4, 2, 1), **box)
    assert_array_equal(part, cube[1:3, 2:5, 1:3])

    def copy_left_half_to(x: int) -> None:
        cl.enqueue_copy(
            queue,
            buffer,
            buffer,
            src_origin=(0, 0, 0),
            dst_origin=(x, 0, 0),
            region=(16, 5, 4),
            src_pitches=pitches,
            dst_pitches=pitches,
        )

    # The two halves interleave in memory, but share no byte.
    copy_left_half_to(16)
    cube[..., 4:] = cube[..., :4]
    assert_array_equal(download(queue, buffer), cube.ravel())
    with refused("MEM_COPY_OVERLAP"):
        copy_left_half_to(12)


def test_a_kernel_walks_a_list_that_the_host_built(queue: cl.CommandQueue) -> None:
    source = """
        typedef struct node { long value; global struct node *next; } node_t;
        kernel void sum(global node_t *head) {
            for (global node_t *node = head->next; node; node = node->next)
                head->value += node->value;
        }"""
    nodes = [cl.fsvm_empty(queue.context, 2, np.int64) for _ in range(4)]
    addresses = [node.ctypes.data for node in nodes[1:]] + [0]
    for power, (node, following) in enumerate(zip(nodes, addresses, strict=True)):
        node[:] = 10**power, following
    only_kernel(queue.context, source)(queue, (1,), None, cl.SVM(nodes[0])).wait()
    assert nodes[0][0] == 1111


def test_each_work_item_searches_a_tree_that_the_host_built(queue: cl.CommandQueue) -> None:
    source = """
        typedef struct node { long key; global struct node *child[2]; } node_t;
        kernel void depth(global const node_t *node, global int *out) {
            long key = get_global_id(0);
            int steps = 0;
            for (; node && node->key != key; steps++) node = node->child[key > node->key];
            out[key] = node ? steps : -1;
        }"""
    nodes = []

    def build(key: int, reach: int) -> int:
        node = cl.fsvm_empty(queue.context, 3, np.int64)
        children = [build(key + side * reach, reach // 2) if reach else 0 for side in (-1, 1)]
        node[:] = key, *children
        nodes.append(node)
        return int(node.ctypes.data)

    build(32, 16)
    out = cl.fsvm_empty(queue.context, 64, np.int32)
    only_kernel(queue.context, source)(queue, (64,), None, cl.SVM(nodes[-1]), cl.SVM(out)).wait()
    # In a full tree of 1 to 63, a key's lowest set bit gives its level.
    assert out.tolist() == [-1] + [6 - (key & -key).bit_length() for key in range(1, 64)]


def test_a_shared_pointer_may_reach_its_whole_block(queue: cl.CommandQueue) -> None:
    source = "kernel void back(global int *x) { x[-1] = x[0] + 1; }"
    block = cl.csvm_empty(queue.context, 4, np.int32)
    cl.enqueue_svm_memfill(queue, cl.SVM(block), np.int32(7))
    only_kernel(queue.context, source)(queue, (1,), None, cl.SVM(block[2:]))
    result = np.zeros(4, np.int32)
    cl.enqueue_copy(queue, result, cl.SVM(block))
    assert result.tolist() == [7, 8, 7, 7]
