"""The order of commands."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
from client import ADD, build, download, refused, upload

status = cl.command_execution_status
properties = cl.command_queue_properties


def fill(queue: cl.CommandQueue, buffer: cl.Buffer, value: int, *after: cl.Event) -> cl.Event:
    return cl.enqueue_fill_buffer(queue, buffer, np.int32(value), 0, buffer.size, list(after))


def test_a_user_event_holds_back_an_in_order_queue(queue: cl.CommandQueue) -> None:
    buffer, gate = upload(queue.context, [0]), cl.UserEvent(queue.context)
    fill(queue, buffer, 1, gate)
    later = fill(queue, buffer, 2)
    assert later.command_execution_status == status.QUEUED
    gate.set_status(status.COMPLETE)
    assert download(queue, buffer) == [2]
    with refused("INVALID_OPERATION"):
        gate.set_status(status.COMPLETE)


def test_a_failed_event_stops_only_the_commands_that_wait_for_it(queue: cl.CommandQueue) -> None:
    buffer, gate = upload(queue.context, [0]), cl.UserEvent(queue.context)
    stopped = fill(queue, buffer, 1, gate)
    gate.set_status(-5)
    with refused("EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"):
        stopped.wait()
    assert gate.command_execution_status == -5
    assert stopped.command_execution_status < 0
    assert download(queue, buffer) == [0]


def test_an_out_of_order_queue_overtakes_until_a_barrier(context: cl.Context) -> None:
    queue = cl.CommandQueue(context, properties=properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    buffer, gate = upload(context, [0]), cl.UserEvent(context)
    fill(queue, buffer, 1, gate)
    fill(queue, buffer, 2).wait()
    marker = cl.enqueue_marker(queue)
    assert download(queue, buffer) == [2]
    cl.enqueue_barrier(queue)
    last = fill(queue, buffer, 3)
    assert marker.command_execution_status == last.command_execution_status == status.QUEUED
    gate.set_status(status.COMPLETE)
    queue.finish()
    assert download(queue, buffer) == [3]


def test_a_command_runs_and_calls_back_with_nobody_waiting(queue: cl.CommandQueue) -> None:
    gate, called = cl.UserEvent(queue.context), threading.Event()
    event = fill(queue, upload(queue.context, [0]), 1, gate)
    event.set_callback(status.COMPLETE, lambda _: called.set())
    assert not called.is_set()
    gate.set_status(status.COMPLETE)
    assert called.wait(60)


def test_profiling_times_are_in_order(queue: cl.CommandQueue) -> None:
    buffer = upload(queue.context, [0])
    profiled = cl.CommandQueue(queue.context, properties=properties.PROFILING_ENABLE)
    timed, untimed = fill(profiled, buffer, 1), fill(queue, buffer, 1)
    cl.wait_for_events([timed, untimed])
    times = [timed.profile.queued, timed.profile.submit, timed.profile.start, timed.profile.end]
    assert times == sorted(times)
    with refused("PROFILING_INFO_NOT_AVAILABLE"):
        untimed.get_profiling_info(cl.profiling_info.END)


def test_threads_share_a_program(context: cl.Context) -> None:
    program = build(context, ADD)
    kernels = [cl.Kernel(program, "add") for _ in range(6)]

    def count_up(step: int) -> set[int]:
        queue, buffer = cl.CommandQueue(context), upload(context, np.zeros(256))
        for launch in range(200):
            event = kernels[step](queue, (256,), (32,), buffer, np.int32(step))
            if launch % 7 == 0:
                event.wait()
        return set(download(queue, buffer))

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(count_up, range(6))) == [{200 * step} for step in range(6)]
