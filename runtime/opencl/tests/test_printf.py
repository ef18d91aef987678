"""`printf` in kernels. The C library's own formatting gives the expected text."""

import ctypes
import itertools
import math

import numpy as np
import pyopencl as cl
import pytest
from client import Compile, download, upload

Capture = pytest.CaptureFixture[str]
FLAGS = ["", "-9", "+", " ", "#", "012", "#012.3", ".0", "#.0", "+.1", ".20"]


def in_c(pattern: str, value: ctypes.c_double | ctypes.c_int) -> str:
    text = ctypes.create_string_buffer(1024)
    ctypes.CDLL(None).snprintf(text, ctypes.c_size_t(len(text)), pattern.encode(), value)
    return text.value.decode()


def print_all(
    queue: cl.CommandQueue, kernel_of: Compile, patterns: list[str], values: np.ndarray
) -> None:
    """Prints each value in each pattern, one to a line."""
    table = ", ".join(f'"{pattern}\\n"' for pattern in patterns)
    kind = "double" if values.dtype.kind == "f" else "int"
    kernel = kernel_of(f"""
        constant char patterns[][16] = {{{table}}};
        kernel void k(global const {kind} *values) {{
            for (int v = 0; v < {len(values)}; v++)
                for (int p = 0; p < {len(patterns)}; p++) printf(patterns[p], values[v]);
        }}""")
    kernel(queue, (1,), None, upload(queue.context, values.view(np.int32))).wait()


def test_floats_print_as_in_c(queue: cl.CommandQueue, kernel_of: Compile, capfd: Capture) -> None:
    patterns = [f"%{flags}{style}" for flags in FLAGS for style in "fFeEgGaA"]
    values = [0.0, -0.0, 0.5, 1.5, 2.5, 0.1, -1 / 3, 9.9999996, 1e-4, 1e-5, 123456.0, 1234567.0]
    values += [1.03125, 1e300, 5e-324, math.inf, -math.inf, math.nan]
    print_all(queue, kernel_of, patterns, np.array(values))
    expected = [in_c(p, ctypes.c_double(v)) for v, p in itertools.product(values, patterns)]
    assert capfd.readouterr().out.splitlines() == expected


def test_integers_print_as_in_c(queue: cl.CommandQueue, kernel_of: Compile, capfd: Capture) -> None:
    styles = ["d", "i", "o", "u", "x", "X", "hhd", "hu"]
    patterns = [f"%{flags}{style}" for flags in FLAGS for style in styles]
    values = [0, 1, -1, 200, 70000, -(2**31)]
    print_all(queue, kernel_of, patterns, np.array(values, np.int32))
    expected = [in_c(p, ctypes.c_int(v)) for v, p in itertools.product(values, patterns)]
    assert capfd.readouterr().out.splitlines() == expected


def test_vectors_strings_and_pointers(
    queue: cl.CommandQueue, kernel_of: Compile, capfd: Capture
) -> None:
    kernel = kernel_of(r"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global ulong *address) {
            printf("%.1v4hlf|%v2hf|%#v3hhx\n",
                   (float4)(1, 2, 3, 4), (half2)(0.5, -2), (uchar3)(250));
            printf("%v2ld|%3v2hd|%lu\n", (long2)(-1, 1L << 40), (short2)(-7, 7), ULONG_MAX);
            printf("%s|%5s|%-5.2s|%s|%c|%3c|100%%\n", "one", "two", "three", "", 'a', 'b');
            printf("%p\n", address);
            *address = (ulong)address;
        }""")
    address = upload(queue.context, [0, 0])
    kernel(queue, (1,), None, address).wait()
    assert capfd.readouterr().out.splitlines() == [
        "1.0,2.0,3.0,4.0|0.500000,-2.000000|0xfa,0xfa,0xfa",
        "-1,1099511627776| -7,  7|18446744073709551615",
        "one|  two|th   ||a|  b|100%",
        hex(np.array(download(queue, address), np.int32).view(np.uint64)[0]),
    ]


def test_each_active_work_item_prints_one_whole_line(
    queue: cl.CommandQueue, kernel_of: Compile, capfd: Capture
) -> None:
    kernel = kernel_of(r"""
        __attribute__((noinline)) void say(int id) {
            printf("%d is %s\n", id, id & 1 ? "odd" : "even");
        }
        kernel void k() {
            printf("before\n");
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_global_id(0) % 3) say(get_global_id(0));
        }""")
    kernel(queue, (400,), (50,)).wait()
    expected = [f"{i} is {'odd' if i & 1 else 'even'}" for i in range(400) if i % 3]
    assert sorted(capfd.readouterr().out.splitlines()) == sorted(expected + ["before"] * 400)


def test_a_call_that_does_not_fit_its_format_fails(
    queue: cl.CommandQueue, kernel_of: Compile, capfd: Capture
) -> None:
    calls = ['"%d %d", 1', '"%s", 12345', '"%v4hld", 1', '"%n", out', '"%"', '"%99999999999d", 1']
    calls += ['"%v5d", (int8)(0)', '"fine", 1']
    body = "".join(f"out[{index}] = printf({call});" for index, call in enumerate(calls))
    out = upload(queue.context, [7] * len(calls))
    kernel_of(f"kernel void k(global int *out) {{ {body} }}")(queue, (1,), None, out)
    assert download(queue, out) == [-1] * (len(calls) - 1) + [0]
    assert capfd.readouterr().out == "fine"
