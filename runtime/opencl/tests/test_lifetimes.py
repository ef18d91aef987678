"""What callbacks may do, how long objects live, and calls at the edge of the valid."""

import ctypes
import threading
from collections.abc import Callable
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

import numpy as np
import pyopencl as cl
import pytest
from c_client import Scene
from client import ADD, COMMAND, download, only_kernel, run, upload

COMPLETE, INVALID_CONTEXT = 0, -34
EventCallback = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_void_p)
Destructor = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)


def fill_after(c: Scene, buffer: c_void_p, value: int, gate: c_void_p | None = None) -> c_void_p:
    event, pattern = c_void_p(), (byref(c_int(value)), c_size_t(4), c_size_t(0), c_size_t(16))
    wait_list = (1, byref(gate)) if gate else (0, None)
    assert c.api.clEnqueueFillBuffer(c.queue, buffer, *pattern, *wait_list, byref(event)) == 0
    return event


class Callback:
    """Calls `action` when an event completes, and keeps what it returns."""

    def __init__(self, c: Scene, event: c_void_p, action: Callable[[], int]) -> None:
        self.action, self.returned = action, threading.Event()
        self.function = EventCallback(self.call)
        assert c.api.clSetEventCallback(event, COMPLETE, self.function, None) == 0

    def call(self, *_: object) -> None:
        self.value = self.action()
        self.returned.set()

    def result(self) -> int:
        assert self.returned.wait(60), "the callback is stuck"
        return self.value


@pytest.mark.parametrize("call", ["wait", "finish"])
def test_a_callback_may_wait_for_its_own_event(c: Scene, call: str) -> None:
    gate = c.create("UserEvent", c.context)
    event = fill_after(c, c.buffer(), 1, gate)
    actions = {
        "wait": lambda: c.api.clWaitForEvents(1, byref(event)),
        "finish": lambda: c.api.clFinish(c.queue),
    }
    callback = Callback(c, event, actions[call])
    assert c.api.clSetUserEventStatus(gate, COMPLETE) == 0
    assert callback.result() == c.api.clFinish(c.queue) == 0


def test_a_user_events_callback_may_wait_for_what_the_event_held_back(c: Scene) -> None:
    gate, buffer, result = c.create("UserEvent", c.context), c.buffer(), (c_int * 4)()
    callback = Callback(
        c, gate, lambda: c.api.clWaitForEvents(1, byref(gate)) or c.read(buffer, result)
    )
    fill_after(c, buffer, 7, gate)
    threading.Thread(target=c.api.clSetUserEventStatus, args=(gate, COMPLETE), daemon=True).start()
    assert (callback.result(), list(result)) == (0, [7] * 4)


def test_a_context_outlives_its_commands(c: Scene) -> None:
    size, seen, destroyed = 1 << 26, [], threading.Event()
    source, copy = np.ones(size, np.uint8), np.zeros(size, np.uint8)

    def note(*_: object) -> None:
        seen.append(int(copy[-1]))
        destroyed.set()

    destructor = Destructor(note)
    assert c.api.clSetContextDestructorCallback(c.context, destructor, None) == 0
    pointers = c_void_p(copy.ctypes.data), c_void_p(source.ctypes.data)
    assert c.api.clEnqueueSVMMemcpy(c.queue, 0, *pointers, c_size_t(size), 0, None, None) == 0
    assert c.api.clReleaseCommandQueue(c.queue) == c.api.clReleaseContext(c.context) == 0
    assert destroyed.wait(60)
    assert seen == [1]


def test_programs_of_another_context_cannot_be_linked(c: Scene) -> None:
    text, code = ctypes.c_char_p(ADD.encode()), c_int()
    part = c.create("ProgramWithSource", c.context, 1, byref(text), None)
    assert c.api.clCompileProgram(part, 0, None, None, 0, None, None, None, None) == 0
    for context, expected in (c.context, 0), (Scene().context, INVALID_CONTEXT):
        c.api.clLinkProgram(context, 0, None, None, 1, byref(part), None, None, byref(code))
        assert code.value == expected


@pytest.mark.parametrize("local", [None, (2, 2)])
def test_an_empty_launch_keeps_its_place(queue: cl.CommandQueue, local: tuple | None) -> None:
    kernel, buffer = only_kernel(queue.context, ADD), upload(queue.context, [9] * 4)
    kernel.set_args(buffer, np.int32(1))
    gate = cl.UserEvent(queue.context)
    empty = cl.enqueue_nd_range_kernel(queue, kernel, (4, 0), local, wait_for=[gate])
    early = empty.command_execution_status
    gate.set_status(COMPLETE)
    assert early == cl.command_execution_status.QUEUED
    assert download(queue, buffer) == [9] * 4


def test_empty_transfers_do_nothing(c: Scene) -> None:
    one, other, host, result = c.buffer(), c.buffer(), (c_int * 4)(5, 5, 5, 5), (c_int * 4)()
    fill_after(c, one, 9)
    zero, pattern, no_events = c_size_t(0), (byref(c_int(3)), c_size_t(4)), (0, None, None)
    c.api.clSVMAlloc.restype = c_void_p
    shared = c_void_p(c.api.clSVMAlloc(c.context, c_uint64(0), c_size_t(16), 0))
    for offset in zero, c_size_t(16):
        assert c.api.clEnqueueWriteBuffer(c.queue, one, 1, offset, zero, host, *no_events) == 0
        assert c.api.clEnqueueReadBuffer(c.queue, one, 1, offset, zero, host, *no_events) == 0
        assert c.api.clEnqueueFillBuffer(c.queue, one, *pattern, offset, zero, *no_events) == 0
        for source in one, other:
            assert (
                c.api.clEnqueueCopyBuffer(c.queue, source, one, zero, offset, zero, *no_events) == 0
            )
    assert c.api.clEnqueueSVMMemcpy(c.queue, 1, host, shared, zero, *no_events) == 0
    assert c.api.clEnqueueSVMMemFill(c.queue, shared, *pattern, zero, *no_events) == 0
    assert c.read(one, result) == 0
    assert (list(result), list(host)) == ([9] * 4, [5] * 4)


@pytest.mark.parametrize("name", ["OCL_ICD_DEFAULT_PLATFORM", "OCL_ICD_FILENAMES", "PYOPENCL_CTX"])
def test_exec_clears_the_choice_of_another_platform(name: str) -> None:
    done = run(COMMAND, "exec", "--", "sh", "-c", f"echo ${{{name}-unset}}", **{name: "1"})
    assert done.stdout == "unset\n"
