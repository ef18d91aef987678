"""What keeps shared blocks and buffers with addresses alive, and what a blocking free waits for."""

import threading
from ctypes import CFUNCTYPE, byref, c_int, c_size_t, c_uint, c_uint64, c_void_p

import pytest
from c_client import Scene, ints_at
from client import ADD, run, script
from test_command_buffers import NO_SYNC, Recording
from test_unified_memory import INVALID_VALUE, NO_EVENTS, adder

USE_HOST_PTR, DEVICE_PRIVATE_ADDRESS = 8, 0x5000
INDIRECT_SHARED_ACCESS, USM_PTRS = 0x4202, 0x4203


def waits_to_free(c: Scene, block: c_void_p, gate: c_void_p) -> bool:
    """Whether a blocking free lasts until another thread opens the gate."""
    opened = threading.Event()

    def open_gate() -> None:
        opened.set()
        c.api.clSetUserEventStatus(gate, 0)

    timer = threading.Timer(0.3, open_gate)
    timer.start()
    assert c.call("clMemBlockingFreeINTEL", c.context, block) == 0
    has_waited = opened.is_set()
    timer.join()
    c.finish()
    return has_waited


def read_into(c: Scene, block: c_void_p, size: int, *wait_list: object) -> int:
    sizes = c_size_t(0), c_size_t(size)
    return int(c.api.clEnqueueReadBuffer(c.queue, c.buffer(), 0, *sizes, block, *wait_list, None))


def test_a_read_into_a_block_is_one_of_its_users(c: Scene) -> None:
    block, gate = c.allocate(8), c.create("UserEvent", c.context)
    assert read_into(c, block, 12, 0, None) == INVALID_VALUE
    assert read_into(c, block, 8, 1, byref(gate)) == 0
    assert waits_to_free(c, block, gate)
    assert read_into(c, block, 8, 0, None) == INVALID_VALUE


@pytest.mark.parametrize("lists_it", [False, True])
def test_only_the_latest_exec_info_counts(c: Scene, lists_it: bool) -> None:
    block, other, gate = c.allocate(4), c.allocate(4), c.create("UserEvent", c.context)
    kernel = adder(c, c.allocate(4))
    for flag in 1, 0:
        c.api.clSetKernelExecInfo(kernel, INDIRECT_SHARED_ACCESS, c_size_t(4), byref(c_uint(flag)))
    for listed in block, block if lists_it else other:
        c.api.clSetKernelExecInfo(kernel, USM_PTRS, c_size_t(8), byref(listed))
    assert c.launch(kernel, 1, 1, byref(gate)) == 0
    assert waits_to_free(c, block, gate) == lists_it


@pytest.mark.parametrize("uses_it", [False, True])
def test_a_replay_uses_the_blocks_of_its_commands(c: Scene, uses_it: bool) -> None:
    block, gate, recording = c.allocate(4), c.create("UserEvent", c.context), Recording(c)
    recording.launch(adder(c, block if uses_it else c.allocate(4)), 1)
    recording.finalize()
    assert c.call("clEnqueueCommandBufferKHR", 0, None, recording.handle, 1, byref(gate), None) == 0
    assert waits_to_free(c, block, gate) == uses_it


def test_a_recorded_fill_of_a_freed_block_is_reported() -> None:
    body = f"""
        from test_block_lifetimes import *
        c = Scene()
        block, recording = c.allocate(8), Recording(c)
        fill = block, byref(c_int(1)), c_size_t(4), c_size_t(8)
        assert recording.record("SVMMemFill", *fill, *{NO_SYNC}, None) == 0
        recording.finalize()
        c.call("clMemFreeINTEL", c.context, block)
        c.call("clEnqueueCommandBufferKHR", 0, None, recording.handle, *{NO_EVENTS})
        """
    assert "a use after free" in run(*script(body)).stderr


def test_a_buffer_that_is_used_by_address_outlives_the_launch(c: Scene) -> None:
    values, properties = (c_int * 4)(), (c_uint64 * 3)(DEVICE_PRIVATE_ADDRESS, 1, 0)
    over_values = c.context, properties, c_uint64(USE_HOST_PTR), c_size_t(16), values
    first, second = (c.create("BufferWithProperties", *over_values) for _ in range(2))
    c.api.clReleaseMemObject(first)
    at_the_end = []
    destructor = CFUNCTYPE(None, c_void_p, c_void_p)(lambda *_: at_the_end.append(values[0]))
    c.api.clSetMemObjectDestructorCallback(second, destructor, None)

    kernel, gate = c.kernel(ADD, "add"), c.create("UserEvent", c.context)
    assert c.call("clSetKernelArgDevicePointerEXT", kernel, 0, values) == 0
    c.api.clSetKernelArg(kernel, 1, c_size_t(4), byref(c_int(5)))
    assert c.launch(kernel, 1, 1, byref(gate)) == 0
    c.api.clReleaseMemObject(second)
    c.api.clSetUserEventStatus(gate, 0)
    c.finish()
    assert at_the_end == [5]


def test_svm_is_not_freed_as_unified_memory(c: Scene) -> None:
    c.api.clSVMAlloc.restype = c_void_p
    block = c_void_p(c.api.clSVMAlloc(c.context, c_uint64(0), c_size_t(4), 0))
    assert c.call("clMemFreeINTEL", c.context, block) == INVALID_VALUE
    assert c.launch(adder(c, block), 1) == 0
    c.finish()
    assert list(ints_at(block, 1)) == [5]
