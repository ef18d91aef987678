"""Rounding modes, flushing and contraction in SPIR-V. Exact fractions give the expected values."""

import itertools
import math
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from assembly import assemble, computed, each_engine, kernel, refusal, stored

FLOATS: dict[int, Any] = {16: np.float16, 32: np.float32, 64: np.float64}
MODES = {"zero": "RoundingModeRTZ", "up": "RoundingModeRTPINTEL", "down": "RoundingModeRTNINTEL"}


def root(x: Fraction) -> Fraction:
    """Exact, or else between the same two floats as the root."""
    scale = 2**1200
    low = math.isqrt(int(x * scale**2))
    return Fraction(2 * low + (low * low != x * scale**2), 2 * scale)


# Each instruction, and its exact result. `%n` is an integer with the bits of `%z`.
OPERATIONS: dict[str, Callable[..., Fraction]] = {
    "OpFAdd %real %x %y": lambda x, y, z, n: x + y,
    "OpFSub %real %x %y": lambda x, y, z, n: x - y,
    "OpFMul %real %x %y": lambda x, y, z, n: x * y,
    "OpFDiv %real %x %y": lambda x, y, z, n: x / y,
    "OpExtInst %real %std fma %x %y %z": lambda x, y, z, n: x * y + z,
    "OpExtInst %real %std sqrt %size": lambda x, y, z, n: root(abs(x)),
    "OpExtInst %real %std ldexp %x %power": lambda x, y, z, n: x * Fraction(2) ** (n % 16 - 8),
    "OpConvertUToF %real %n": lambda x, y, z, n: Fraction(n),
}


def operations_module(folder: Path, bits: int, mode: str) -> Path:
    """Each work-item reads three numbers of `out`'s row, and replaces the row by the results."""
    count = len(OPERATIONS)
    columns = "".join(f"%column{at} = OpConstant %long {at}\n" for at in range(count + 1))
    places = "".join(
        f"%at{at} = OpPtrAccessChain %global %row %column{at}\n" for at in range(count)
    )
    results = "".join(
        f"%r{at} = {it}\nOpStore %at{at} %r{at}\n" for at, it in enumerate(OPERATIONS)
    )
    text = f"""
        OpCapability Addresses
        OpCapability Kernel
        %std = OpExtInstImport "OpenCL.std"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k" %id
        OpExecutionMode %k {mode} {bits}
        OpName %out "out"
        OpDecorate %id BuiltIn GlobalLinearId
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %long = OpTypeInt 64 0
        %real = OpTypeFloat {bits}
        %whole = OpTypeInt {bits} 0
        %global = OpTypePointer CrossWorkgroup %real
        %input = OpTypePointer Input %long
        %signature = OpTypeFunction %void %global
        %id = OpVariable %input Input
        %fifteen = OpConstant %int 15
        %eight = OpConstant %int 8
        {columns}
        %k = OpFunction %void None %signature
        %out = OpFunctionParameter %global
        %start = OpLabel
        %item = OpLoad %long %id
        %first = OpIMul %long %item %column{count}
        %row = OpPtrAccessChain %global %out %first
        {places}
        %x = OpLoad %real %at0
        %y = OpLoad %real %at1
        %z = OpLoad %real %at2
        %size = OpExtInst %real %std fabs %x
        %n = OpBitcast %whole %z
        %short = OpUConvert %int %n
        %digit = OpBitwiseAnd %int %short %fifteen
        %power = OpISub %int %digit %eight
        {results}
        OpReturn
        OpFunctionEnd"""
    return assemble(folder, text)


def results_of(folder: Path, engine: str, mode: str, operands: np.ndarray) -> np.ndarray:
    rows = np.zeros((len(operands), len(OPERATIONS)), operands.dtype)
    rows[:, :3] = operands
    module = operations_module(folder, 8 * operands.itemsize, mode)
    return computed(module, f"--engine={engine} --global={len(rows)}", out=rows)


def samples(kind: Any) -> np.ndarray:
    """Finite and not zero: the edges, any bits, numbers of like size, and sums that cancel."""
    info, random = np.finfo(kind), np.random.default_rng(1)
    edges = [info.smallest_subnormal, -info.tiny, 1 + info.eps, -3, 0.25, info.max, -info.max]
    any_bits = np.frombuffer(random.bytes(900 * info.bits // 8), kind).reshape(-1, 3)
    alike = random.normal(size=(300, 3)).astype(kind)
    alike[:100, 2] = -alike[:100, 0] * alike[:100, 1]
    rows = np.concatenate([np.array([*itertools.product(edges, repeat=3)], kind), any_bits, alike])
    return rows[(np.isfinite(rows) & (rows != 0)).all(axis=1)]


def rounded(exact: Fraction, kind: Any, direction: str) -> float:
    if exact == 0:
        return -0.0 if direction == "down" else 0.0
    info, size = np.finfo(kind), abs(exact)
    is_outward = direction == ("up" if exact > 0 else "down")
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= Fraction(2) ** exponent > size
    unit = Fraction(2) ** int(max(exponent, info.minexp) - info.nmant)
    size = (math.ceil if is_outward else math.floor)(size / unit) * unit
    if size > Fraction(float(info.max)):
        result = math.inf if is_outward else float(info.max)
    else:
        result = float(size)
    return result if exact > 0 else -result


@each_engine
@pytest.mark.parametrize("bits", FLOATS)
@pytest.mark.parametrize("direction", MODES)
def test_arithmetic_rounds_as_asked(tmp_path: Path, engine: str, bits: int, direction: str) -> None:
    kind, operands = FLOATS[bits], samples(FLOATS[bits])
    results = results_of(tmp_path, engine, MODES[direction], operands)
    for row, found in zip(operands, results, strict=True):
        exact = *map(Fraction, row.tolist()), int(row.view(f"u{bits // 8}")[2])
        expected = [
            rounded(operation(*exact), kind, direction) for operation in OPERATIONS.values()
        ]
        assert [x.hex() for x in found.tolist()] == [x.hex() for x in expected], row


@each_engine
@pytest.mark.parametrize("bits", FLOATS)
@pytest.mark.parametrize("direction", ["zero", "up"])
def test_exact_results_stay_as_they_are(
    tmp_path: Path, engine: str, bits: int, direction: str
) -> None:
    special = [0.0, -0.0, 1, -4, math.inf, -math.inf, math.nan]
    operands = np.array([*itertools.product(special, repeat=3)], FLOATS[bits])
    x, y, z = operands.T
    with np.errstate(all="ignore"):
        expected = np.stack([x + y, x - y, x * y, x / y, x * y + z, np.sqrt(abs(x))], axis=1)
    found = results_of(tmp_path, engine, MODES[direction], operands)[:, :6]
    assert [x.hex() for x in found.ravel().tolist()] == [x.hex() for x in expected.ravel().tolist()]


@each_engine
@pytest.mark.parametrize("bits", FLOATS)
def test_denormals_are_flushed_or_kept(tmp_path: Path, engine: str, bits: int) -> None:
    tiny = float(np.finfo(FLOATS[bits]).tiny)
    operands = np.array([[tiny / 2, 4, 0], [-tiny, 0.5, 0], [tiny, 2, 0]], FLOATS[bits])
    for mode, products in ("FlushToZero", [0.0, -0.0]), ("Preserve", [2 * tiny, -tiny / 2]):
        found = results_of(tmp_path, engine, f"Denorm{mode}", operands)[:, 2].tolist()
        assert [x.hex() for x in found] == [x.hex() for x in [*products, 2 * tiny]]


# 2^24 + 3 lies halfway between two floats, of which the greater is even.
HALFWAY_SUM = """
    %three = OpConstant %float 3
    %adds = OpTypeFunction %int %int
    %add = OpFunction %int None %adds
    %term = OpFunctionParameter %int
    %add_start = OpLabel
    %real = OpConvertUToF %float %term
    %sum = OpFAdd %float %real %three
    %whole = OpConvertFToU %int %sum
    OpReturnValue %whole
    OpFunctionEnd
    %other = OpFunction %void None %signature
    %other_out = OpFunctionParameter %global
    %other_start = OpLabel
    %other_in = OpLoad %int %other_out
    %other_sum = OpFunctionCall %int %add %other_in
    OpStore %other_out %other_sum
    OpReturn
    OpFunctionEnd"""


@each_engine
@pytest.mark.parametrize(
    "notes, last_digit",
    [
        ("OpExecutionMode %k RoundingModeRTZ 32", 2),
        ("OpExecutionMode %other RoundingModeRTZ 32", 4),
        ("OpExecutionMode %k RoundingModeRTZ 64", 4),
        ("OpDecorate %sum FPRoundingMode RTN", 2),
        ("OpExecutionMode %k RoundingModeRTZ 32\nOpDecorate %sum FPRoundingMode RTE", 4),
    ],
)
def test_a_function_rounds_as_each_caller_asks(
    tmp_path: Path, engine: str, notes: str, last_digit: int
) -> None:
    body = "%in = OpLoad %int %out\n%result = OpFunctionCall %int %add %in\nOpStore %out %result"
    module = kernel(tmp_path, body, f'OpEntryPoint Kernel %other "other"\n{notes}', HALFWAY_SUM)
    assert stored(module, engine, 2**24) == [2**24 + last_digit]


def shader(folder: Path, mode: str, body: str) -> Path:
    file = folder / "s.comp"
    file.write_text(f"""#version 460
        #extension GL_EXT_spirv_intrinsics : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], {mode});
        layout(binding = 0) buffer Numbers {{ float x[]; }};
        void main() {{ {body} }}""")
    return file


TOWARD_ZERO, FLUSH = 4463, 4460


@each_engine
@pytest.mark.parametrize(
    "mode, expression, given, expected",
    [
        (f"{TOWARD_ZERO}, 16", "float(float16_t(x[0]))", 1 + 2**-10 - 2**-23, 1),
        (f"{TOWARD_ZERO}, 16", "unpackHalf2x16(packHalf2x16(vec2(x[0]))).y", 1e6, 65504),
        (f"{TOWARD_ZERO}, 32", "dot(vec2(x[0], 3), vec2(1))", 2**24, 2**24 + 2),
        (f"{TOWARD_ZERO}, 32", "(mat2(x[0], 0, 3, 0) * vec2(1)).x", 2**24, 2**24 + 2),
        (f"{TOWARD_ZERO}, 32", "cross(vec3(x[0], -3, 0), vec3(1, 1, 0)).z", 2**24, 2**24 + 2),
        (f"{FLUSH}, 32", "x[0] * 3.0", 2**-149, 0),
        (f"{FLUSH}, 32", "float(x[0] > 0.0)", 2**-149, 0),
        (f"{FLUSH}, 16", "float(float16_t(x[0]))", 2**-20, 0),
    ],
)
def test_a_shader_keeps_its_controls(
    tmp_path: Path, engine: str, mode: str, expression: str, given: float, expected: float
) -> None:
    file = shader(tmp_path, mode, f"x[0] = {expression};")
    flags = f"--engine={engine} --global=1"
    assert computed(file, flags, x=np.array([given], np.float32)) == [expected]


def test_a_sum_across_lanes_only_rounds_to_nearest(tmp_path: Path) -> None:
    file = shader(tmp_path, f"{TOWARD_ZERO}, 32", "x[0] = subgroupAdd(x[0]);")
    assert "OpGroupNonUniformFAdd in any rounding mode but RTE" in refusal(file)


FAST_MATH_DEFAULT = "OpExecutionModeId %main !6028 %float"


@each_engine
@pytest.mark.parametrize(
    "notes, is_fused",
    [
        ("", True),
        (f"{FAST_MATH_DEFAULT} %every_liberty", True),
        (f"{FAST_MATH_DEFAULT} %zero", False),
        ("OpExecutionMode %main ContractionOff", False),
        ("OpExecutionMode %main SignedZeroInfNanPreserve 32", False),
        ("OpDecorate %square FPFastMathMode None", False),
        ("OpDecorate %rest NoContraction", False),
    ],
)
def test_a_product_is_fused_only_if_allowed(
    tmp_path: Path, engine: str, notes: str, is_fused: bool
) -> None:
    text = f"""
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %block
        OpExecutionMode %main LocalSize 1 1 1
        {notes}
        OpMemberName %Block 0 "out"
        OpDecorate %Block Block
        OpMemberDecorate %Block 0 Offset 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %int = OpTypeInt 32 0
        %zero = OpConstant %int 0
        %every_liberty = OpConstant %int 0x7000f
        %rounded_square = OpConstant %float {1 + 2**-11}
        %Block = OpTypeStruct %float
        %to_block = OpTypePointer StorageBuffer %Block
        %to_float = OpTypePointer StorageBuffer %float
        %block = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %signature
        %start = OpLabel
        %place = OpAccessChain %to_float %block %zero
        %x = OpLoad %float %place
        %square = OpFMul %float %x %x
        %rest = OpFSub %float %square %rounded_square
        OpStore %place %rest
        OpReturn
        OpFunctionEnd"""
    given = np.array([1 + 2**-12], np.float32)
    rest = computed(assemble(tmp_path, text), f"--engine={engine} --global=1", out=given)
    assert rest == (2**-24 if is_fused else 0)
