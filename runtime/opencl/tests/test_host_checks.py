"""The checks of the host program: `api` and `leak`."""

from ctypes import CFUNCTYPE, byref, c_char_p, c_size_t, c_uint64, c_void_p

import pytest
from c_client import Scene
from client import run, script

PRELUDE = """
        from ctypes import *
        from c_client import Scene
        c, NONE = Scene(), (0, None, None)
        kernel, buffer = c.kernel(ADD, "add"), c.buffer()
        sizes = lambda *sides: [byref(c_size_t(side)) for side in sides]
        def set_all():
            c.api.clSetKernelArg(kernel, 0, c_size_t(8), byref(buffer))
            c.api.clSetKernelArg(kernel, 1, c_size_t(4), byref(c_int(1)))
"""

WRONG_CALLS = {
    "set_all(); c.api.clEnqueueNDRangeKernel(c.queue, kernel, 1, None, *sizes(100, 64), *NONE)": (
        "CL_INVALID_WORK_GROUP_SIZE: `add`: the local size 64 does not divide the global size 100"
    ),
    "c.launch(kernel, 1)": "CL_INVALID_KERNEL_ARGS: argument 0 (`x`) of `add` was never set",
    "c.api.clSetKernelArg(kernel, 1, c_size_t(8), byref(c_uint64()))": (
        "clSetKernelArg: CL_INVALID_ARG_SIZE: argument 1 (`by`) of `add` takes 4 bytes, not 8"
    ),
    "c.api.clEnqueueReadBuffer(c.queue, buffer, 1, c_size_t(8), c_size_t(12), b'', *NONE)": (
        "clEnqueueReadBuffer: CL_INVALID_VALUE: 12 bytes at offset 8 do not lie inside the 16"
    ),
    "c.api.clReleaseMemObject(buffer); c.read(buffer, (c_int * 4)())": "has been released",
}

LEAKS = {
    "[c.buffer() for _ in range(2)]": "3 buffers were never released: 48 bytes (3 of 16)",
    "c.allocate(100, 'Device')": "1 USM allocation was never released: 100 bytes",
    "c.api.clRetainKernel(kernel); c.api.clReleaseKernel(kernel)": "1 kernel was never released",
    "[c.create('UserEvent', c.context) for _ in range(5)]": "5 events were never released",
    "c.api.clReleaseContext(c.context)": "1 command-queue was never released",
}


def errors_of(statement: str, check: str) -> str:
    done = run(*script(f"{PRELUDE}        {statement}"), TREFOIL_CHECK=check)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("call", WRONG_CALLS)
def test_a_failed_call_is_explained_on_request(call: str) -> None:
    [report] = [line for line in errors_of(call, "api").splitlines() if "api: cl" in line]
    assert WRONG_CALLS[call] in report
    assert errors_of(call, "all") == ""


@pytest.mark.parametrize("statement", LEAKS)
def test_what_was_never_released_is_listed_on_request(statement: str) -> None:
    assert f"trefoil: leak: {LEAKS[statement]}\n" in errors_of(statement, "leak")


@pytest.mark.parametrize(
    "work",
    [
        "pass",
        "set_all(); c.launch(kernel, 4); c.finish()",
        "c.call('clMemFreeINTEL', c.context, c.allocate(8))",
        "c.api.clRetainMemObject(buffer); c.api.clReleaseMemObject(buffer)",
        "c.api.clGetDeviceIDs(c.platform, c_uint64(8), 0, None, byref(c_int()))",
    ],
)
def test_a_tidy_program_draws_no_report(work: str) -> None:
    tidy = """
        c.api.clReleaseKernel(kernel), c.api.clReleaseMemObject(buffer)
        c.api.clReleaseCommandQueue(c.queue), c.api.clReleaseContext(c.context)"""
    assert errors_of(work + tidy, "api,leak") == ""


def test_the_contexts_callback_always_hears_the_reason(c: Scene) -> None:
    heard: list[bytes] = []
    callback = CFUNCTYPE(None, c_char_p, c_void_p, c_size_t, c_void_p)(
        lambda text, *_: heard.append(text)
    )
    context = c.create("Context", None, 1, byref(c.device), callback, None)
    c.try_create("Buffer", c.context, c_uint64(0), c_size_t(0), None)
    assert heard == []
    c.try_create("Buffer", context, c_uint64(0), c_size_t(0), None)
    [message] = heard
    assert message.startswith(b"clCreateBuffer: CL_INVALID_BUFFER_SIZE: a buffer has 1 to ")
    assert c.api.clReleaseContext(context) == 0
