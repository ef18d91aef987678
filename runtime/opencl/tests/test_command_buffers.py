"""Recording commands, replaying them and changing them."""

from ctypes import Structure, addressof, byref, c_int, c_size_t, c_uint, c_uint64, c_void_p, pointer
from typing import Any

import pytest
from c_client import Scene, ints_at

STEP = (
    "kernel void step_(global int *x, int by) { int i = get_global_id(0); x[i] = x[i] * 3 + by; }"
)
NO_SYNC = 0, None, None
INVALID_ARG_SIZE, INVALID_OPERATION, INVALID_SYNC_POINT = -51, -59, -1139


class Argument(Structure):
    _fields_ = (("index", c_uint), ("size", c_size_t), ("value", c_void_p))


class Update(Structure):
    _fields_ = (
        ("command", c_void_p),
        ("counts", c_uint * 4),
        ("lists", c_void_p * 3),
        ("offset", c_void_p),
        ("size", c_void_p),
        ("local", c_void_p),
    )


class Recording:
    def __init__(self, c: Scene) -> None:
        self.c, mutable = c, (c_uint64 * 3)(0x1293, 2, 0)
        self.handle, code = c.make("clCreateCommandBufferKHR", 1, byref(c.queue), mutable)
        assert code == 0

    def record(self, what: str, *arguments: Any) -> int:
        return self.c.call(f"clCommand{what}KHR", self.handle, None, None, *arguments)

    def launch(self, kernel: c_void_p, items: int) -> c_void_p:
        command, sizes = c_void_p(), (1, None, byref(c_size_t(items)), None)
        assert self.record("NDRangeKernel", kernel, *sizes, *NO_SYNC, byref(command)) == 0
        return command

    def finalize(self) -> None:
        assert self.c.call("clFinalizeCommandBufferKHR", self.handle) == 0

    def replay(self) -> int:
        return self.c.call("clEnqueueCommandBufferKHR", 0, None, self.handle, 0, None, None)

    def update(self, command: c_void_p, by: Any, items: int | None = None) -> int:
        argument = Argument(1, len(bytes(by)), addressof(by))
        size = c_size_t(items or 0)
        update = Update(command, (1, 0, 0, 0), (addressof(argument), None, None))
        update.size = addressof(size) if items else None
        configs = byref(c_uint(0)), byref(pointer(update))
        return self.c.call("clUpdateMutableCommandsKHR", self.handle, 1, *configs)


def stepper(c: Scene, block: c_void_p, by: int | None) -> c_void_p:
    kernel = c.kernel(STEP, "step_")
    assert c.api.clSetKernelArgSVMPointer(kernel, 0, block) == 0
    if by is not None:
        assert c.api.clSetKernelArg(kernel, 1, c_size_t(4), byref(c_int(by))) == 0
    return kernel


@pytest.mark.parametrize("items", [4, 100_000])
def test_every_replay_runs_the_commands_in_order(c: Scene, items: int) -> None:
    x, copy, recording = c.allocate(4 * items), c.allocate(4 * items), Recording(c)
    kernel = stepper(c, x, 1)
    recording.launch(kernel, items)
    assert recording.record("SVMMemcpy", copy, x, c_size_t(4 * items), *NO_SYNC, None) == 0
    # What is set later belongs to the later launch alone.
    assert c.api.clSetKernelArg(kernel, 1, c_size_t(4), byref(c_int(-2))) == 0
    recording.launch(kernel, items)
    assert recording.replay() == INVALID_OPERATION
    recording.finalize()

    value = 0
    for _ in range(8):
        assert recording.replay() == 0
        copied = value * 3 + 1
        value = copied * 3 - 2
    c.finish()
    assert (set(ints_at(x, items)), set(ints_at(copy, items))) == ({value}, {copied})


def test_an_update_holds_for_later_replays_and_a_wrong_one_changes_nothing(c: Scene) -> None:
    x, recording = c.allocate(16), Recording(c)
    command = recording.launch(stepper(c, x, None), 2)
    recording.finalize()
    assert recording.replay() == INVALID_OPERATION
    assert (recording.update(command, c_int(1)), recording.replay()) == (0, 0)
    assert (recording.update(command, c_int(10), items=3), recording.replay()) == (0, 0)
    assert recording.update(command, c_uint64(5), items=4) == INVALID_ARG_SIZE
    assert recording.replay() == 0
    c.finish()
    assert list(ints_at(x, 4)) == [49, 49, 40, 0]


def test_only_earlier_commands_can_be_waited_for(c: Scene) -> None:
    recording, point = Recording(c), c_uint()
    assert recording.record("BarrierWithWaitList", 0, None, byref(point), None) == 0
    later = c_uint(point.value + 1)
    assert (
        recording.record("BarrierWithWaitList", 1, byref(later), None, None) == INVALID_SYNC_POINT
    )
    assert recording.record("BarrierWithWaitList", 1, byref(point), None, None) == 0
