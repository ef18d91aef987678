"""What SYCL's compilers put into SPIR-V, and C++ for OpenCL, through the command."""

from pathlib import Path

import numpy as np
import pytest
from assembly import each_engine
from client import COMMAND, run

MODULE = """
    OpCapability Kernel
    %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.200"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k" %id
    OpExecutionMode %k SubgroupSize 4
    %file = OpString "sums.cpp"
    OpDecorate %id BuiltIn LocalInvocationIndex
    %void = OpTypeVoid
    %u16 = OpTypeInt 16 0
    %u32 = OpTypeInt 32 0
    %u64 = OpTypeInt 64 0
    %f32 = OpTypeFloat 32
    %global = OpTypePointer CrossWorkgroup %u32
    %local = OpTypePointer Workgroup %u32
    %input = OpTypePointer Input %u64
    %signature = OpTypeFunction %void %global
    %id = OpVariable %input Input
    %one = OpConstant %u32 1
    %two = OpConstant %u32 2
    %three = OpConstant %u32 3
    {declarations}
    %k = OpFunction %void None %signature
    %out = OpFunctionParameter %global
    %entry = OpLabel
    %i = OpLoad %u64 %id
    %place = OpPtrAccessChain %global %out %i
    %x = OpLoad %u32 %place
    {body}
    OpStore %place %result
    OpReturn
    OpFunctionEnd
"""


def launch(program: Path, values: list[int], engine: str) -> tuple[list[int], str]:
    count, given = len(values), ",".join(map(str, values))
    line = f"--global {count} --local {count} --engine {engine} --arg 0={given} --print 0"
    done = run(COMMAND, "run", program, *line.split())
    printed = done.stdout.partition("=")[2].split(",")
    return [int(word) % 2**32 for word in printed if word], done.stderr


def results(
    folder: Path, engine: str, values: list[int], body: str, declarations: str = ""
) -> list[int]:
    module = folder / "module.spvasm"
    module.write_text(MODULE.format(body=body, declarations=declarations))
    given, errors = launch(module, values, engine)
    assert errors == ""
    return given


@each_engine
def test_intels_shuffles_and_blocks(tmp_path: Path, engine: str) -> None:
    body = """%block = OpSubgroupBlockReadINTEL %u32 %out
              %flipped = OpSubgroupShuffleXorINTEL %u32 %block %three
              %result = OpSubgroupShuffleDownINTEL %u32 %flipped %x %two"""
    assert results(tmp_path, engine, [10, 11, 12, 13], body) == [11, 10, 10, 11]


@each_engine
def test_products_of_a_work_group(tmp_path: Path, engine: str) -> None:
    body = "%result = OpGroupIMulKHR %u32 %two InclusiveScan %x"
    assert results(tmp_path, engine, [1, 2, 3, 4, 5, 6], body) == [1, 2, 6, 24, 120, 720]


@each_engine
def test_bfloat16_rounds_to_even_and_keeps_a_nan(tmp_path: Path, engine: str) -> None:
    body = """%float = OpBitcast %f32 %x
              %short = OpConvertFToBF16INTEL %u16 %float
              %back = OpConvertBF16ToFINTEL %f32 %short
              %result = OpBitcast %u32 %back"""
    given = [0x3F808000, 0x3F818000, 0x3F808001, 0x7F7FFFFF, 0x7F800001]
    rounded = results(tmp_path, engine, given, body)
    assert rounded[:4] == [0x3F800000, 0x3F820000, 0x3F810000, 0x7F800000]
    assert np.isnan(np.uint32(rounded[4]).view(np.float32))


def test_continued_composites_and_undefined_local_variables(tmp_path: Path) -> None:
    declarations = """%triple = OpTypeStruct %u32
                      OpTypeStructContinuedINTEL %u32
                      OpTypeStructContinuedINTEL %u32
                      %all = OpConstantComposite %triple %one %two
                      OpConstantCompositeContinuedINTEL %three
                      %any = OpUndef %u32
                      %unset = OpConstantComposite %triple %any %any %any
                      %shared = OpTypePointer Workgroup %triple
                      %tile = OpVariable %shared Workgroup %unset"""
    body = """OpStore %tile %all
              %last = OpAccessChain %local %tile %two
              %result = OpLoad %u32 %last"""
    assert results(tmp_path, "sim", [0], body, declarations) == [3]


def test_a_debug_line_may_name_its_file_directly(tmp_path: Path) -> None:
    body = """%line = OpExtInst %void %debug 103 %file %three %three %two %two
              %next = OpPtrAccessChain %global %place %one
              %result = OpLoad %u32 %next"""
    module = tmp_path / "module.spvasm"
    module.write_text(MODULE.format(body=body, declarations=""))
    assert "oob-read: sums.cpp:3:2" in launch(module, [0], "sim")[1]


@each_engine
def test_a_clcpp_file_is_cxx_and_its_globals_are_constructed(tmp_path: Path, engine: str) -> None:
    source = tmp_path / "k.clcpp"
    source.write_text("""
        struct Scale { int by; Scale(int n) : by(1) { while (n--) by *= 3; } };
        Scale scale(4);
        template <class T> T scaled(T x) { return x * scale.by; }
        kernel void k(global int *x) { auto &own = x[get_global_id(0)]; own = scaled(own); }""")
    assert launch(source, [1, 2], engine) == ([81, 162], "")


@pytest.mark.parametrize(
    ("declarations", "body"),
    [
        ("", "static A a(4); *x = a.value;"),
        ("inline A a(4);", "*x = a.value;"),
        (
            "template<int N> struct T { static A a; }; template<int N> A T<N>::a(N);",
            "*x = T<4>::a.value;",
        ),
    ],
)
def test_every_kind_of_static_object_is_constructed(
    tmp_path: Path, declarations: str, body: str
) -> None:
    source = tmp_path / "k.clcpp"
    source.write_text(
        "struct A { int value; A(int first) { value = first; } };"
        f"{declarations} kernel void k(global int *x) {{ {body} }}"
    )
    done = run(COMMAND, "run", source, "--global=1", "--arg=x=zeros:1", "--print=x")
    assert done.stdout == "x = 4\n", done.stderr


def test_intels_sub_group_functions_are_declared_in_the_default_language(tmp_path: Path) -> None:
    source = tmp_path / "k.cl"
    source.write_text(
        "#define PASTE(a, b) a##b\n"
        "kernel void k(global uint *x, read_only image2d_t image) {"
        "    *x = PASTE(intel_, sub_group_block_read)(image, (int2)0); }"
    )
    done = run(COMMAND, "compile", source)
    assert done.returncode == 0, done.stderr
