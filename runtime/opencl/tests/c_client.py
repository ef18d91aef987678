"""Calls the system's ICD loader as a C program does, with nothing between that checks arguments."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

DEVICE_TYPE_ALL = c_uint64(0xFFFFFFFF)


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

    def kernel(self, source: str, name: str, options: str = "") -> c_void_p:
        text = ctypes.c_char_p(source.encode())
        program = self.create("ProgramWithSource", self.context, 1, byref(text), None)
        assert self.api.clBuildProgram(program, 0, None, options.encode(), None, None) == 0
        kernel = self.create("Kernel", program, name.encode())
        # The kernel keeps its program alive.
        assert self.api.clReleaseProgram(program) == 0
        return kernel

    def device_info(self, name: int, element: Any) -> list[Any]:
        size = c_size_t()
        assert self.api.clGetDeviceInfo(self.device, name, c_size_t(0), None, byref(size)) == 0
        values = (element * (size.value // ctypes.sizeof(element)))()
        assert self.api.clGetDeviceInfo(self.device, name, size, values, None) == 0
        return list(values)

    def extension_function(self, name: str) -> int | None:
        look_up = self.api.clGetExtensionFunctionAddressForPlatform
        look_up.restype = c_void_p
        return look_up(self.platform, name.encode())

    def call(self, name: str, *arguments: Any) -> int:
        """Calls a function of an extension that gives an error code."""
        return self.function(name, c_int)(*arguments)

    def make(self, name: str, *arguments: Any) -> tuple[c_void_p, int]:
        """Calls one that gives a pointer, and its error code through a last argument."""
        code = c_int(1)
        return c_void_p(self.function(name, c_void_p)(*arguments, byref(code))), code.value

    def function(self, name: str, result: Any) -> Any:
        address = self.extension_function(name)
        assert address, name
        return ctypes.CFUNCTYPE(result)(address)

    def allocate(self, size: int, kind: str = "Shared") -> c_void_p:
        owner = [self.context] if kind == "Host" else [self.context, self.device]
        block, code = self.make(f"cl{kind}MemAllocINTEL", *owner, None, c_size_t(size), 0)
        assert code == 0
        return block

    def launch(self, kernel: c_void_p, items: int, *wait_list: Any) -> int:
        sizes = 1, None, byref(c_size_t(items)), None
        wait_list = wait_list or (0, None)
        return self.api.clEnqueueNDRangeKernel(self.queue, kernel, *sizes, *wait_list, None)

    def finish(self) -> None:
        assert self.api.clFinish(self.queue) == 0


def ints_at(block: c_void_p, count: int) -> Any:
    return (c_int * count).from_address(block.value or 0)
