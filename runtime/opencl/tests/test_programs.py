"""Building, linking and launching."""

import os
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from client import ADD, DRIVER, build, download, only_kernel, refused, run, upload

pytestmark = pytest.mark.filterwarnings("ignore:Pre-build attribute access")

# `kernel void put(global uint *x) { *x = N; }`; N is specialisation constant 7, by default 5.
PUT = bytes.fromhex(
    "03022307 00000100 00000000 09000000 00000000"  # header
    "11000200 04000000 11000200 06000000"  # OpCapability Addresses, Kernel
    "0e000300 02000000 02000000"  # OpMemoryModel Physical64 OpenCL
    "0f000400 06000000 01000000 70757400"  # OpEntryPoint Kernel %1 "put"
    "47000400 02000000 01000000 07000000"  # OpDecorate %2 SpecId 7
    "13000200 03000000"  # %3 = OpTypeVoid
    "15000400 04000000 20000000 00000000"  # %4 = OpTypeInt 32 0
    "20000400 05000000 05000000 04000000"  # %5 = OpTypePointer CrossWorkgroup %4
    "21000400 06000000 03000000 05000000"  # %6 = OpTypeFunction %3 %5
    "32000400 04000000 02000000 05000000"  # %2 = OpSpecConstant %4 5
    "36000500 03000000 01000000 00000000 06000000"  # %1 = OpFunction %3 None %6
    "37000300 05000000 07000000"  # %7 = OpFunctionParameter %5
    "f8000200 08000000"  # %8 = OpLabel
    "3e000300 07000000 02000000"  # OpStore %7 %2
    "fd000100 38000100"  # OpReturn, OpFunctionEnd
)


def result_of(queue: cl.CommandQueue, program: cl.Program, *arguments: np.int32) -> list[int]:
    """What the program's one kernel makes of a buffer that holds 1 and 2."""
    [kernel], buffer = program.all_kernels(), upload(queue.context, [1, 2])
    kernel(queue, (2,), None, buffer, *arguments)
    return download(queue, buffer)


def test_a_build_log_names_the_place(context: cl.Context) -> None:
    with refused("BUILD_PROGRAM_FAILURE") as caught:
        build(context, "kernel void k() {\n  missing = 1;\n}")
    assert "<source>:2:3: error: use of undeclared identifier 'missing'" in str(caught.value)
    with refused("INVALID_BUILD_OPTIONS") as caught:
        build(context, ADD, "-fastest")
    assert "`-fastest`" in str(caught.value)


def test_the_compiler_sees_the_features_that_are_advertised(queue: cl.CommandQueue) -> None:
    device = queue.device
    names = device.extensions.split() + [feature.name for feature in device.opencl_c_features]
    present = " && ".join(f"defined({name})" for name in names)
    absent = (
        "defined(__opencl_c_pipes) || defined(cl_khr_mipmap_image) || defined(cl_khr_subgroups)"
    )
    source = f"#if {present} && !({absent})\n{ADD}\n#endif"
    assert build(queue.context, source, "-cl-std=CL3.0").kernel_names == "add"
    assert device.image_support and not device.pipe_support


def test_spirv_with_a_specialisation_constant(queue: cl.CommandQueue) -> None:
    assert result_of(queue, cl.Program(queue.context, PUT).build()) == [5, 2]
    program = cl.Program(queue.context, PUT)
    specialize = program._get_prg().set_specialization_constant
    specialize(7, np.int32(42))
    with refused("INVALID_SPEC_ID"):
        specialize(8, np.int32(42))
    with refused("INVALID_VALUE"):
        specialize(7, np.int64(42))
    assert result_of(queue, program.build()) == [42, 2]


def test_truncated_spirv_is_refused(context: cl.Context, capfd: pytest.CaptureFixture[str]) -> None:
    with refused("INVALID_VALUE"):
        cl.Program(context, PUT[:-14])
    assert "cut short" in capfd.readouterr().err


def test_a_binary_builds_again_unless_it_is_damaged(queue: cl.CommandQueue) -> None:
    context = queue.context
    [binary] = build(context, ADD).binaries
    program = cl.Program(context, context.devices, [binary]).build()
    assert result_of(queue, program, np.int32(3)) == [4, 5]
    with refused("INVALID_BINARY"):
        cl.Program(context, context.devices, [binary[:-1]])


def test_compile_and_link_with_a_header_and_a_library(queue: cl.CommandQueue) -> None:
    context = queue.context
    header = cl.Program(context, "int scaled(int);")
    user = '#include "lib/scale.h"\nkernel void k(global int *x) { *x = scaled(7); }'
    caller = cl.Program(context, user).compile(headers=[("lib/scale.h", header)])
    callee = cl.Program(context, "int scaled(int x) { return x * BY; }").compile("-D BY=6")
    library = cl.link_program(context, [callee], ["-create-library"])
    assert result_of(queue, cl.link_program(context, [caller, library])) == [42, 2]
    with refused("LINK_PROGRAM_FAILURE"):
        cl.link_program(context, [caller])
    with refused("INVALID_LINKER_OPTIONS"):
        cl.link_program(context, [callee], ["-shared"])


def test_a_kernel_describes_itself(queue: cl.CommandQueue) -> None:
    source = """
        __attribute__((reqd_work_group_size(4, 2, 1)))
        kernel void k(global const float4 *restrict in, local int *part, uint n) {}"""
    kernel, info = only_kernel(queue.context, source), cl.kernel_arg_info
    described = [[kernel.get_arg_info(i, q) for q in (info.NAME, info.TYPE_NAME)] for i in range(3)]
    assert described == [["in", "float4*"], ["part", "int*"], ["n", "uint"]]
    qualifier = cl.kernel_arg_type_qualifier
    assert kernel.get_arg_info(0, info.TYPE_QUALIFIER) == qualifier.CONST | qualifier.RESTRICT
    assert kernel.get_arg_info(1, info.ADDRESS_QUALIFIER) == cl.kernel_arg_address_qualifier.LOCAL
    kernel.set_arg(1, cl.LocalMemory(100))
    group = cl.kernel_work_group_info
    assert kernel.get_work_group_info(group.COMPILE_WORK_GROUP_SIZE, queue.device) == [4, 2, 1]
    assert kernel.get_work_group_info(group.LOCAL_MEM_SIZE, queue.device) == 100


def test_a_clone_keeps_the_arguments_that_it_was_made_with(queue: cl.CommandQueue) -> None:
    kernel, buffer = only_kernel(queue.context, ADD), upload(queue.context, [0])
    kernel.set_args(buffer, np.int32(1))
    clone = kernel.clone()
    kernel.set_arg(1, np.int32(10))
    for each in (kernel, clone):
        cl.enqueue_nd_range_kernel(queue, each, (1,), None)
    assert download(queue, buffer) == [11]


def test_wrong_launches_are_refused(queue: cl.CommandQueue) -> None:
    program, buffer = build(queue.context, ADD), upload(queue.context, np.zeros(8))
    with refused("INVALID_KERNEL_NAME"):
        cl.Kernel(program, "subtract")
    kernel = cl.Kernel(program, "add")
    with refused("INVALID_ARG_INDEX"):
        kernel.set_arg(2, np.int32(1))
    with refused("INVALID_ARG_SIZE"):
        kernel.set_arg(1, np.int64(1))
    with refused("INVALID_MEM_OBJECT"):
        kernel.set_arg(0, np.int64(12345))
    with refused("INVALID_KERNEL_ARGS"):
        cl.enqueue_nd_range_kernel(queue, kernel, (8,), None)
    kernel.set_args(buffer, np.int32(1))
    with refused("INVALID_WORK_GROUP_SIZE"):
        cl.enqueue_nd_range_kernel(queue, kernel, (8,), (3,))
    with refused("INVALID_WORK_ITEM_SIZE"):
        cl.enqueue_nd_range_kernel(queue, kernel, (2048,), (2048,))
    with refused("INVALID_WORK_DIMENSION"):
        cl.enqueue_nd_range_kernel(queue, kernel, (1, 1, 1, 1), None)
    assert download(queue, buffer) == [0] * 8


def test_too_much_local_memory_is_explained(
    queue: cl.CommandQueue, capfd: pytest.CaptureFixture[str]
) -> None:
    kernel = only_kernel(queue.context, "kernel void k(local int *x) { *x = 1; }")
    with refused("OUT_OF_RESOURCES"):
        kernel(queue, (1,), None, cl.LocalMemory(queue.device.local_mem_size + 1))
    assert "bytes of local memory" in capfd.readouterr().err


def test_the_benchmark_is_right_and_the_engines_give_the_same_bits() -> None:
    bench = Path(__file__).parents[3] / "bench/bench.py"
    engines = [f"{engine}={DRIVER},TREFOIL_ENGINE={engine}" for engine in ("jit", "sim")]
    quick = "--small", "--rounds=1", "--seconds=0", "--only=reduce,transcendental,generic_pointers"
    done = run(sys.executable, bench, *engines, *quick)
    assert "same bits everywhere: 3/3" in done.stdout, done.stderr


def test_held_programs_take_little_memory_and_give_it_back() -> None:
    """The rate is that of 200 MB for 10,000 programs."""
    script = Path(__file__).parents[3] / "bench/program_memory.py"
    clang = os.environ.get("CLANG_PATH", "clang-22")
    done = run(sys.executable, script, f"trefoil={DRIVER}", "--count=1500", f"--clang={clang}")
    assert done.returncode == 0, done.stderr
    built, released = map(float, done.stdout.split()[2::2])
    assert built <= 30 and released <= built / 3


def test_a_module_of_shaders_is_refused(context: cl.Context) -> None:
    module = (Path(__file__).parents[3] / "spirv-samples/shade.spv").read_bytes()
    with pytest.raises(cl.Error, match="holds shaders, not OpenCL kernels"):
        cl.Program(context, module).build()
