"""The corners of OpenCL C where clang needs help. Expected values are Python's arithmetic."""

import math
import random
from pathlib import Path

import numpy as np
import pytest
from frontend_runner import ENGINES, Runner

OVERLOADABLE = "#define OVERLOADABLE __attribute__((overloadable))\n"


@ENGINES
@pytest.mark.parametrize("storage", ["", "static", "inline", "static inline"])
def test_overloads_of_built_ins(tmp_path: Path, engine: str, storage: str) -> None:
    source = f"""{OVERLOADABLE}
    {storage} OVERLOADABLE long fma(long a, long b, long c) {{ return a * b - c; }}
    {storage} OVERLOADABLE float2 mad(float2 a, float2 b, float2 c) {{ return a + b + c; }}
    {storage} OVERLOADABLE float abs(int x) {{ return x * 0.5f; }}
    int min(int a, int b) {{ return 77; }}
    kernel void k(global float *out) {{
        float x = out[0];
        out[0] = fma(x, 0.5f, 0.25f);
        out[1] = fma((long)x, 5L, 1L);
        out[2] = mad((float2)x, (float2)x, (float2)1).y;
        out[3] = mad(x, x, 1.0f);
        out[4] = abs(-5) + abs((long)-x);
        out[5] = min(1, 2);
    }}"""
    got = Runner(tmp_path, engine).results({"k.cl": source}, out=np.full(6, 3, np.float32))
    assert got == [1.75, 14, 7, 10, 0.5, 77]


@ENGINES
def test_an_overload_from_a_header_and_another_program(tmp_path: Path, engine: str) -> None:
    heads = ["long OVERLOADABLE fma(long a, long b, long c)", "float OVERLOADABLE sqrt(float c)"]
    (tmp_path / "own.h").write_text(OVERLOADABLE + "".join(f"{head};\n" for head in heads))
    files = {
        "k.cl": """#include "own.h"
        kernel void k(global float *out) {
            out[0] = fma(out[0], 0.5f, 0.25f), out[1] = fma(1L, 2L, 30L);
            out[2] = sqrt(16.0f), out[3] = sqrt(16.0);
        }""",
        "own.cl": OVERLOADABLE + "".join(f"{head} {{ return c; }}\n" for head in heads),
    }
    got = Runner(tmp_path, engine).results(files, out=np.full(4, 3, np.float32))
    assert got == [1.75, 30, 16, 4]


@ENGINES
@pytest.mark.parametrize("version", ["CL1.2", "CL2.0"])
def test_sub_groups_in_every_version(tmp_path: Path, engine: str, version: str) -> None:
    source = """kernel void k(global int *out) {
        int mine = out[get_global_id(0)];
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        out[get_global_id(0)] =
            sub_group_shuffle(mine, get_sub_group_local_id() ^ 1) + sub_group_reduce_add(mine);
    }"""
    flags = "--global=8", "--local=8", f"--options=-cl-std={version}"
    got = Runner(tmp_path, engine).results(
        {"k.cl": source}, *flags, out=np.array(range(8), np.int32)
    )
    assert got == [(i ^ 1) + 28 for i in range(8)]


@ENGINES
@pytest.mark.parametrize("attribute", ["", "__attribute__((noinline))"])
def test_inline_across_linked_programs(tmp_path: Path, engine: str, attribute: str) -> None:
    shared = f"{attribute} inline int twice(int x) {{ return 2 * x; }}\n"
    triple = f"{attribute} inline int triple(int x) {{ return 3 * x; }}\n"
    files = {
        "lib.cl": f"{shared}extern {triple}int other(int x) {{ return twice(x) + 100; }}",
        "k.cl": f"""{shared}{triple}int other(int);
        kernel void k(global int *out) {{ *out = other(twice(triple(*out))); }}""",
    }
    assert Runner(tmp_path, engine).results(files, out=np.array([5], np.int32)) == [160]


@ENGINES
def test_blocks(tmp_path: Path, engine: str) -> None:
    source = """int (^const twice)(int) = ^(int x) { return 2 * x; };
    kernel void k(global int *out) {
        int seen = out[0];
        int (^next)(int) = ^(int x) { return x + 1; };
        void (^put)(int) = ^(int x) { out[1] = x + seen; };
        seen = 0;
        put(twice(next(20)));
        out[0] = ^{ return seen + 1; }();
    }"""
    runner = Runner(tmp_path, engine)
    assert runner.results(
        {"k.cl": source}, "--options=-cl-std=CL2.0", out=np.array([7, 0], np.int32)
    ) == [
        1,
        49,
    ]


def signed(number: int, bits: int) -> int:
    return number - (number >> (bits - 1) << bits)


def towards_zero(x: int, y: int) -> int:
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def halves(numbers: list[int]) -> list[int]:
    return [number >> shift & (2**64 - 1) for number in numbers for shift in (0, 64)]


def edgy_numbers(count: int) -> list[int]:
    """Of every length, with the digits that long division guesses worst."""
    choose = random.Random(1)
    edges = [0, 1, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1]
    numbers: list[int] = []
    while len(numbers) < count:
        digits = [choose.choice([*edges, choose.getrandbits(32)]) for _ in range(4)]
        number = sum(digit << 32 * place for place, digit in enumerate(digits))
        numbers += filter(None, [number >> choose.choice([0, 64, choose.randrange(128)])])
    return numbers


@ENGINES
def test_division_of_long_long(tmp_path: Path, engine: str) -> None:
    source = """typedef unsigned long long U;
    __attribute__((noinline)) U over(U x, U y) { return x / y; }
    kernel void k(global const ulong *words, global ulong *out) {
        global const U *in = (global const U *)words + 2 * get_global_id(0);
        global U *to = (global U *)out + 10 * get_global_id(0);
        U x = in[0], y = in[1];
        to[0] = over(x, y), to[1] = x % y;
        to[2] = (long long)x / (long long)y, to[3] = (long long)x % (long long)y;
        to[4] = x / 1000000007ULL, to[5] = x % 1000000007ULL;
        to[6] = (ulong)x % 1000000007ULL, to[7] = (long)x / 60LL;
        to[8] = (long)x / -1LL, to[9] = x % 0xfffffffffffffff1ULL;
    }"""
    numbers, wanted = edgy_numbers(8192), []
    for x, y in zip(numbers[::2], numbers[1::2], strict=True):
        quotient, low = towards_zero(signed(x, 128), signed(y, 128)), signed(x % 2**64, 64)
        wanted += [*divmod(x, y), quotient, x - quotient * y, *divmod(x, 1000000007)]
        wanted += [x % 2**64 % 1000000007, towards_zero(low, 60), -low, x % 0xFFFFFFFFFFFFFFF1]
    arrays = {
        "words": np.array(halves(numbers), np.uint64),
        "out": np.zeros(2 * len(wanted), np.uint64),
    }
    got = Runner(tmp_path, engine).results({"k.cl": source}, "--global=4096", **arrays)
    assert got == halves(wanted)


@ENGINES
def test_long_long_and_floats(tmp_path: Path, engine: str) -> None:
    source = """typedef unsigned long long U;
    kernel void k(global const ulong *words, global ulong *out) {
        U x = ((global const U *)words)[get_global_id(0)];
        global U *to = (global U *)out + 2 * get_global_id(0);
        to[0] = (double)(x >> 1);
        to[1] = (long long)((double)(long long)x / 4);
    }"""
    numbers, wanted = edgy_numbers(512), []
    for x in numbers:
        wanted += [int(float(x >> 1)), int(float(signed(x, 128)) / 4)]
    arrays = {
        "words": np.array(halves(numbers), np.uint64),
        "out": np.zeros(2 * len(wanted), np.uint64),
    }
    got = Runner(tmp_path, engine).results({"k.cl": source}, "--global=512", **arrays)
    assert got == halves(wanted)


@ENGINES
def test_long_long_as_selector_index_and_argument(tmp_path: Path, engine: str) -> None:
    source = r"""kernel void k(global int *out) {
        ulong x = out[0];
        switch (x + (1ULL << 64)) {
            case 8: out[1] = 1; break;
            case (1ULL << 64) + 8: out[1] = 2; break;
            default: out[1] = 3;
        }
        out[x - 6ULL] = (float)(x * 0x11ULL);
        long product;
        out[3] = __builtin_mul_overflow(x << 60, -1L, &product);
        out[4] = __builtin_mul_overflow(x << 60, -2L, &product);
        printf("%lu %d\n", x + 1ULL, 5);
    }"""
    runner, out = Runner(tmp_path, engine), np.array([8, 0, 0, 9, 9], np.int32)
    assert runner.results({"k.cl": source}, out=out) == [8, 2, 136, 0, 1]
    assert runner.attempt({"k.cl": source}, out=out).stdout == "9 5\n"


@ENGINES
def test_built_ins_of_clang(tmp_path: Path, engine: str) -> None:
    source = """kernel void k(global double *out) {
        double x = out[0], whole;
        int exponent;
        if (x == 0) __builtin_trap();
        __builtin_assume(x < 0);
        __attribute__((annotate("note"))) int two = __builtin_expect(2, 2);
        __asm__ volatile("" : "+r"(two) : : "memory");
        out[0] = __builtin_frexp(x, &exponent), out[1] = exponent;
        out[2] = __builtin_modf(x, &whole), out[3] = whole;
        out[4] = __builtin_lround(x), out[5] = __builtin_llround(x), out[6] = __builtin_lrint(x);
        out[7] = __builtin_ldexp(x, two), out[8] = __builtin_powi(x, two);
        out[9] = __builtin_reduce_maximum((double4)(x, 1, 4, 2));
        out[10] = __builtin_align_down(out + 11, 32) - out;
        out[11] = __builtin_flt_rounds();
        out[12] = __builtin_ilogb(x), out[13] = __builtin_fdimf(1, x);
    }"""
    x = -6.5
    wanted = [*math.frexp(x), *math.modf(x), -7, -7, round(x), 4 * x, x * x, 4, 8, 1, 2, 1 - x]
    assert Runner(tmp_path, engine).results({"k.cl": source}, out=np.full(14, x)) == wanted


@ENGINES
def test_a_trap_that_is_reached_is_reported(tmp_path: Path, engine: str) -> None:
    source = "kernel void k(global int *out) {\nif (*out == 0) __builtin_trap();\n*out = 1; }"
    said = Runner(tmp_path, engine).refusal({"k.cl": source})
    assert "unreachable" in said and "k.cl:2" in said


def test_only_what_a_kernel_reaches_must_be_supported(tmp_path: Path) -> None:
    library = 'void odd(void) {\n__asm__("nop"); }\nint fine(void) { return 4; }'
    kernel = "void odd(void); int fine(void); kernel void k(global int *out) { *out = fine(); %s }"
    runner = Runner(tmp_path)
    assert runner.results(
        {"lib.cl": library, "k.cl": kernel % ""}, out=np.array([0], np.int32)
    ) == [4]
    said = runner.refusal({"lib.cl": library, "k.cl": kernel % "odd();"})
    assert "lib.cl:2:1: error: inline assembly is not supported" in said
