"""LLVM IR that clang does not make of OpenCL C. Expected values follow from LangRef."""

from pathlib import Path

import numpy as np
import pytest
from frontend_runner import ENGINES, Runner


def module(body: str, rest: str = "") -> dict[str, str]:
    """In `body`, `OUT` is the kernel's pointer, and `MINE` points to this work-item's `i32`."""
    text = f"""target triple = "spir64-unknown-unknown"
    declare i64 @_Z13get_global_idj(i32)
    define spir_kernel void @k(OUT) {{
    start:
        %id = call i64 @_Z13get_global_idj(i32 0)
        %mine = getelementptr i32, OUT, i64 %id
        {body}
        ret void
    }}
    {rest}"""
    text = text.replace("OUT", "ptr addrspace(1) %out").replace("MINE", "ptr addrspace(1) %mine")
    return {"k.ll": text}


def zeros(count: int) -> np.ndarray:
    return np.zeros(count, np.int32)


@ENGINES
@pytest.mark.parametrize(
    ("code", "rest"),
    [
        ("%v = call i64 @llvm.spv.thread.id.in.group.i64(i32 0)", ""),
        (
            "%v = call i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32 0)",
            "declare i64 @_Z32__spirv_BuiltInLocalInvocationIdi(i32)",
        ),
        (
            "%v = call i64 @_Z27__spirv_LocalInvocationId_xv()",
            "declare i64 @_Z27__spirv_LocalInvocationId_xv()",
        ),
        (
            """%all = load <3 x i64>, ptr addrspace(1) @__spirv_BuiltInLocalInvocationId
            %v = extractelement <3 x i64> %all, i32 0""",
            "@__spirv_BuiltInLocalInvocationId = external addrspace(1) constant <3 x i64>",
        ),
        (
            """%lane = load i32, ptr addrspace(7) @__spirv_BuiltInSubgroupLocalInvocationId
            %v = zext i32 %lane to i64""",
            "@__spirv_BuiltInSubgroupLocalInvocationId = external addrspace(7) constant i32",
        ),
    ],
)
def test_spellings_of_an_id(tmp_path: Path, engine: str, code: str, rest: str) -> None:
    files = module(f"{code}\n%cut = trunc i64 %v to i32\nstore i32 %cut, MINE", rest)
    got = Runner(tmp_path, engine).results(files, "--global=6", "--local=3", out=zeros(6))
    assert got == [0, 1, 2, 0, 1, 2]


@ENGINES
def test_functions_of_spirv(tmp_path: Path, engine: str) -> None:
    body = """
        %x = load i32, MINE
        %sum = call i32 @llvm.spv.wave.reduce.sum.i32(i32 %x)
        %size = call i32 @_Z17__spirv_ocl_s_absi(i32 %sum)
        call void @_Z22__spirv_ControlBarrieriii(i32 2, i32 2, i32 528)
        %top = call i32 @llvm.spv.firstbituhigh.i32(i32 %size)
        %v = add i32 %size, %top
        store i32 %v, MINE"""
    rest = """declare i32 @_Z17__spirv_ocl_s_absi(i32)
        declare void @_Z22__spirv_ControlBarrieriii(i32, i32, i32)"""
    flags = "--global=2", "--local=2"
    got = Runner(tmp_path, engine).results(
        module(body, rest), *flags, out=np.array([-30, 10], np.int32)
    )
    assert got == [24, 24]


@ENGINES
def test_masked_accesses_touch_only_their_elements(tmp_path: Path, engine: str) -> None:
    mask = "<4 x i1> <i1 1, i1 0, i1 1, i1 0>"
    body = f"""
        %tail = getelementptr i32, OUT, i64 5
        %a = call V @llvm.masked.load(ptr addrspace(1) %tail, {mask}, V splat (i32 9))
        %places = getelementptr i32, OUT, <4 x i64> <i64 1, i64 99, i64 3, i64 -99>
        %b = call V @llvm.masked.gather(<4 x ptr addrspace(1)> %places, {mask}, V %a)
        call void @llvm.masked.scatter(V %a, <4 x ptr addrspace(1)> %places, {mask})
        call void @llvm.masked.store(V %b, OUT, {mask})
        %pair = alloca [2 x i32]
        call void @llvm.masked.compressstore(V %b, ptr %pair, {mask})
        %c = call V @llvm.masked.expandload(ptr %pair, <4 x i1> <i1 0, i1 0, i1 1, i1 1>, V %a)
        %last = getelementptr i32, OUT, i64 4
        store V %c, ptr addrspace(1) %last, align 4""".replace("V ", "<4 x i32> ")
    got = Runner(tmp_path, engine).results(module(body), out=np.array(range(10, 18), np.int32))
    assert got == [11, 15, 13, 17, 15, 9, 11, 13]


@ENGINES
def test_constrained_arithmetic_and_rounded_conversions(tmp_path: Path, engine: str) -> None:
    def notes(mode: str) -> str:
        return f'metadata !"round.{mode}", metadata !"fpexcept.strict"'

    call = "call float @llvm.experimental.constrained"
    body = f"""
        %x = load i32, OUT
        %up = {call}.sitofp(i32 %x, {notes("upward")})
        %down = sitofp i32 %x to float, !spirv.Decorations !{{!{{i32 39, i32 1}}}}
        %gap = {call}.fsub(float %up, float %down, {notes("dynamic")})
        %root = {call}.sqrt(float %gap, {notes("tonearest")})
        %v = fptosi float %root to i32
        store i32 %v, OUT"""
    # Floats lie 16 apart here.
    assert Runner(tmp_path, engine).results(module(body), out=np.array([2**27 + 15], np.int32)) == [
        4
    ]


@ENGINES
def test_atomics_that_retry(tmp_path: Path, engine: str) -> None:
    body = """
        %second = getelementptr i32, OUT, i64 1
        atomicrmw uinc_wrap OUT, i32 9 syncscope("device") monotonic
        atomicrmw udec_wrap ptr addrspace(1) %second, i32 9 seq_cst"""
    got = Runner(tmp_path, engine).results(module(body), "--global=123", out=zeros(2))
    assert got == [123 % 10, -123 % 10]


@ENGINES
def test_large_arrays_as_values(tmp_path: Path, engine: str) -> None:
    """Two arrays change places in each round, and one of them gains an element's count."""
    body = """
        %first = load [5000 x i32], OUT
        store [5000 x i32] zeroinitializer, OUT
        br label %round
    round:
        %a = phi [5000 x i32] [%first, %start], [%b, %round]
        %b = phi [5000 x i32] [zeroinitializer, %start], [%more, %round]
        %n = phi i32 [0, %start], [%next, %round]
        %more = call [5000 x i32] @count([5000 x i32] %a)
        %next = add i32 %n, 1
        %again = icmp ult i32 %next, 3
        br i1 %again, label %round, label %done
    done:
        %before = extractvalue [5000 x i32] %a, 4999
        %other = extractvalue [5000 x i32] %b, 4999
        %marked = insertvalue [5000 x i32] %more, i32 %before, 0
        %both = insertvalue [5000 x i32] %marked, i32 %other, 1
        store [5000 x i32] %both, OUT"""
    rest = """define internal [5000 x i32] @count([5000 x i32] %all) noinline {
        %old = extractvalue [5000 x i32] %all, 4999
        %new = add i32 %old, 1
        %result = insertvalue [5000 x i32] %all, i32 %new, 4999
        ret [5000 x i32] %result
    }"""
    got = Runner(tmp_path, engine).results(module(body, rest), out=np.array(range(5000), np.int32))
    assert got == [5000, 1, *range(2, 4999), 5001]


@ENGINES
def test_a_local_variable_starts_anew_in_each_group(tmp_path: Path, engine: str) -> None:
    body = "%old = atomicrmw add ptr addrspace(3) @count, i32 1 monotonic\nstore i32 %old, MINE"
    files = module(body, "@count = internal addrspace(3) global i32 40")
    got = Runner(tmp_path, engine).results(files, "--global=6", "--local=2", out=zeros(6))
    assert sorted(got) == [40, 40, 40, 41, 41, 41]


def test_hints_are_skipped(tmp_path: Path) -> None:
    body = """
        call void @llvm.experimental.noalias.scope.decl(metadata !0)
        call void @llvm.assume(i1 true) ["align"(OUT, i64 4)]
        call void @llvm.debugtrap()
        %stack = call ptr @llvm.stacksave()
        store i32 3, OUT, !alias.scope !0, !nontemporal !{i32 1}
        call void @llvm.stackrestore(ptr %stack)"""
    rest = "!0 = !{!1}\n!1 = distinct !{!1, !2}\n!2 = distinct !{!2}"
    assert Runner(tmp_path).results(module(body, rest), out=zeros(1)) == [3]


NOTHING = "define void @f() { ret void }\n"


@pytest.mark.parametrize(
    ("body", "rest", "cause"),
    [
        (
            "",
            f"""{NOTHING}@llvm.global_dtors = appending global [1 x {{i32, ptr, ptr}}]
                [{{i32, ptr, ptr}} {{i32 1, ptr @f, ptr null}}]""",
            "variable `llvm.global_dtors`: a global destructor",
        ),
        ("", 'module asm "nop"', "module-level assembly"),
        (
            "",
            "!spirv.ExecutionMode = !{!0}\n!0 = !{ptr @k, i32 4463, i32 32}",
            "execution mode RoundingModeRTZ",
        ),
        ('call void @f() ["deopt"()]', NOTHING, "the operand bundle `deopt`"),
        ("call void @llvm.set.rounding(i32 0)", "", "the intrinsic `llvm.set.rounding`"),
        (
            "store i32 1, ptr addrspace(1) @own",
            "@own = thread_local addrspace(1) global i32 0",
            "a `thread_local` variable",
        ),
    ],
)
def test_what_would_change_the_meaning_is_refused(
    tmp_path: Path, body: str, rest: str, cause: str
) -> None:
    said = Runner(tmp_path).refusal(module(body, rest))
    assert "k.ll: error: " in said and f"{cause} is not supported" in said


def test_an_argument_by_reference_is_not_taken_for_a_buffer(tmp_path: Path) -> None:
    text = """target triple = "spir64-unknown-unknown"
    define spir_kernel void @k(ptr addrspace(1) %out, ptr addrspace(2) byref(i32) %in) {
        ret void
    }"""
    assert "`byref` on the kernel's argument 1" in Runner(tmp_path).refusal({"k.ll": text})


@ENGINES
def test_calls_may_nest_deeper_than_the_engines_keep_them(tmp_path: Path, engine: str) -> None:
    depth = 300
    links = [
        f"define i32 @f{level + 1}(i32 %x) noinline {{ %y = call i32 @f{level}(i32 %x)\n"
        "%z = add i32 %y, 1\nret i32 %z }"
        for level in range(depth)
    ]
    chain = "\n".join(["define i32 @f0(i32 %x) { ret i32 %x }", *links])
    files = module(f"%v = call i32 @f{depth}(i32 5)\nstore i32 %v, MINE", chain)
    assert Runner(tmp_path, engine).results(files, out=zeros(1)) == [5 + depth]
