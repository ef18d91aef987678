"""The driver behind the system's ICD loader, called as a C program calls it."""

import ctypes
import re
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

import pytest
from client import ADD, DRIVER, run

INVALID_VALUE, INVALID_CONTEXT, INVALID_MEM_OBJECT = -30, -34, -38
INVALID_COMMAND_QUEUE, INVALID_EVENT_WAIT_LIST, INVALID_OPERATION = -36, -57, -59
DEVICE_TYPE_ALL, DEVICE_NAME = c_uint64(0xFFFFFFFF), 0x102B
DISPATCH_SLOTS = 149


class Scene:
    """A context and a queue, made through libOpenCL itself."""

    def __init__(self) -> None:
        self.api = ctypes.CDLL("libOpenCL.so.1")
        self.platform, self.device = c_void_p(), c_void_p()
        assert self.api.clGetPlatformIDs(1, byref(self.platform), None) == 0
        found = self.api.clGetDeviceIDs(self.platform, DEVICE_TYPE_ALL, 1, byref(self.device), None)
        assert found == 0
        self.context = self.create("Context", None, 1, byref(self.device), None, None)
        self.queue = self.create("CommandQueueWithProperties", self.context, self.device, None)

    def try_create(self, kind: str, *arguments: Any) -> tuple[c_void_p, int]:
        function, code = getattr(self.api, f"clCreate{kind}"), c_int(1)
        function.restype = c_void_p
        return c_void_p(function(*arguments, byref(code))), code.value

    def create(self, kind: str, *arguments: Any) -> c_void_p:
        handle, code = self.try_create(kind, *arguments)
        assert code == 0
        return handle

    def buffer(self) -> c_void_p:
        return self.create("Buffer", self.context, c_uint64(0), c_size_t(16), None)

    def read(self, buffer: c_void_p, into: Any, *wait_list: Any) -> int:
        region = c_size_t(0), c_size_t(16)
        wait_list = wait_list or (0, None)
        return self.api.clEnqueueReadBuffer(self.queue, buffer, 1, *region, into, *wait_list, None)


@pytest.fixture
def c() -> Scene:
    return Scene()


def test_a_kernel_runs(c: Scene) -> None:
    text = ctypes.c_char_p(ADD.encode())
    program = c.create("ProgramWithSource", c.context, 1, byref(text), None)
    assert c.api.clBuildProgram(program, 0, None, None, None, None) == 0
    kernel, buffer, result = c.create("Kernel", program, b"add"), c.buffer(), (c_int * 4)()
    # The kernel keeps its program alive.
    assert c.api.clReleaseProgram(program) == 0
    assert c.api.clSetKernelArg(kernel, 0, c_size_t(8), byref(buffer)) == 0
    assert c.api.clSetKernelArg(kernel, 1, c_size_t(4), byref(c_int(7))) == 0
    sizes = None, byref(c_size_t(3)), None
    assert c.api.clEnqueueNDRangeKernel(c.queue, kernel, 1, *sizes, 0, None, None) == 0
    assert c.read(buffer, result) == 0
    assert list(result) == [7, 7, 7, 0]


def test_wrong_and_stale_handles_are_error_codes(c: Scene) -> None:
    buffer, result = c.buffer(), (c_int * 4)()
    assert c.api.clFinish(c.context) == INVALID_COMMAND_QUEUE
    assert c.api.clRetainContext(buffer) == INVALID_CONTEXT
    assert c.read(c.queue, result) == INVALID_MEM_OBJECT
    assert c.read(c_void_p(12345), result) == INVALID_MEM_OBJECT
    assert c.read(buffer, result, 1, byref(buffer)) == INVALID_EVENT_WAIT_LIST
    assert c.read(buffer, result, 1, None) == INVALID_EVENT_WAIT_LIST
    assert c.read(buffer, None) == INVALID_VALUE
    assert c.api.clReleaseMemObject(buffer) == 0
    newer = [c.buffer().value for _ in range(10)]
    assert buffer.value not in newer
    assert c.read(buffer, result) == c.api.clReleaseMemObject(buffer) == INVALID_MEM_OBJECT


def test_a_query_needs_room_for_its_answer(c: Scene) -> None:
    size, name = c_size_t(), ctypes.create_string_buffer(64)
    assert c.api.clGetDeviceInfo(c.device, DEVICE_NAME, c_size_t(0), None, byref(size)) == 0
    assert c.api.clGetDeviceInfo(c.device, DEVICE_NAME, c_size_t(3), name, None) == INVALID_VALUE
    assert c.api.clGetDeviceInfo(c.device, DEVICE_NAME, size, name, None) == 0
    assert (name.value, size.value) == (b"Trefoil scalar32", 17)


def test_destructors_run_in_reverse_once_no_command_needs_the_buffer(c: Scene) -> None:
    calls: list[int] = []
    note = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)(lambda _, data: calls.append(data))
    buffer, gate = c.buffer(), c.create("UserEvent", c.context)
    for data in (1, 2):
        assert c.api.clSetMemObjectDestructorCallback(buffer, note, c_void_p(data)) == 0
    fill = byref(c_int(1)), c_size_t(4), c_size_t(0), c_size_t(16)
    assert c.api.clEnqueueFillBuffer(c.queue, buffer, *fill, 1, byref(gate), None) == 0
    assert c.api.clReleaseMemObject(buffer) == 0
    assert calls == []
    assert c.api.clSetUserEventStatus(gate, 0) == c.api.clFinish(c.queue) == 0
    assert calls == [2, 1]


def test_absent_features_refuse(c: Scene) -> None:
    handle, code = c.try_create("Pipe", c.context, c_uint64(0), 4, 4, None)
    assert (handle.value, code) == (None, INVALID_OPERATION)


def test_every_dispatch_slot_is_filled(c: Scene) -> None:
    table = ctypes.cast(c.platform, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]
    assert [slot for slot in range(DISPATCH_SLOTS) if not table[slot]] == []


def test_the_il_extension_has_its_function(c: Scene) -> None:
    look_up = c.api.clGetExtensionFunctionAddressForPlatform
    look_up.restype = c_void_p
    assert look_up(c.platform, b"clCreateProgramWithILKHR")
    assert not look_up(c.platform, b"clCreateSomethingElseKHR")


def test_clinfo_meets_no_error() -> None:
    done = run("clinfo")
    assert done.returncode == 0
    assert "cl_khr_il_program" in done.stdout
    assert re.findall(r"<.*(?:error|size mismatch).*>", done.stdout) == []


def test_only_the_entry_points_of_an_icd_are_exported() -> None:
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", DRIVER).stdout.split()
    assert symbols == [
        "clGetExtensionFunctionAddress",
        "clGetPlatformInfo",
        "clIcdGetPlatformIDsKHR",
    ]
