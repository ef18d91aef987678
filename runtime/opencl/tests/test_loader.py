"""The driver behind the system's ICD loader, called as a C program calls it."""

import ctypes
import re
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

from c_client import Scene
from client import ADD, DRIVER, run

INVALID_VALUE, INVALID_CONTEXT, INVALID_MEM_OBJECT = -30, -34, -38
INVALID_COMMAND_QUEUE, INVALID_EVENT_WAIT_LIST, INVALID_OPERATION = -36, -57, -59
DEVICE_NAME, ARG_TYPE_QUALIFIER = 0x102B, 0x1199
DISPATCH_SLOTS = 150


def test_a_kernel_runs(c: Scene) -> None:
    kernel, buffer, result = c.kernel(ADD, "add"), c.buffer(), (c_int * 4)()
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


def test_an_arguments_qualifiers_fill_a_whole_bit_field(c: Scene) -> None:
    kernel = c.kernel("kernel void k(global const volatile int *x) {}", "k")
    size, bits, const, volatile = c_size_t(), c_uint64(2**64 - 1), 1, 4
    answer = c_size_t(8), byref(bits), byref(size)
    assert c.api.clGetKernelArgInfo(kernel, 0, ARG_TYPE_QUALIFIER, *answer) == 0
    assert (bits.value, size.value) == (const | volatile, 8)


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
    assert c.extension_function("clCreateProgramWithILKHR")
    assert not c.extension_function("clCreateSomethingElseKHR")


def test_clinfo_meets_no_error() -> None:
    done = run("clinfo")
    assert done.returncode == 0
    assert "cl_khr_il_program" in done.stdout
    assert re.findall(r"<.*(?:error|size mismatch).*>", done.stdout) == []


def test_back_ends_for_other_processors_are_left_out() -> None:
    symbols = run("nm", "--just-symbols", DRIVER).stdout
    constructors = re.findall(r"_GLOBAL__sub_I_(\w+)TargetMachine\.cpp", symbols)
    assert "X86" in constructors
    assert not {"AArch64", "AMDGPU", "Hexagon", "RISCV"} & set(constructors)


def test_only_the_entry_points_of_an_icd_are_exported() -> None:
    symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", DRIVER).stdout.split()
    assert symbols == [
        "clGetExtensionFunctionAddress",
        "clGetPlatformInfo",
        "clIcdGetPlatformIDsKHR",
        "trefoil_forget_reports",
        "vk_icdGetInstanceProcAddr",
        "vk_icdGetPhysicalDeviceProcAddr",
        "vk_icdNegotiateLoaderICDInterfaceVersion",
    ]
