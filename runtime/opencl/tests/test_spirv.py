"""What a SPIR-V module asks for is honoured, skipped if it is a hint, or refused by name."""

from pathlib import Path

import pyopencl as cl
import pytest
from assembly import assemble, each_engine, kernel, refusal, stored

STORE_ONE = "OpStore %out %one"


def with_sub_group_modes(folder: Path, *modes: str) -> Path:
    notes = "".join(f"{mode}\n" for mode in modes) + "OpDecorate %size BuiltIn SubgroupMaxSize"
    variable = "%input = OpTypePointer Input %int\n%size = OpVariable %input Input"
    body = "%lanes = OpLoad %int %size\n%old = OpAtomicUMax %int %out %one %zero %lanes"
    return kernel(folder, body, notes, variable)


@each_engine
@pytest.mark.parametrize("size", [1, 8, 64])
def test_a_required_sub_group_size_is_kept(tmp_path: Path, engine: str, size: int) -> None:
    module = with_sub_group_modes(tmp_path, f"OpExecutionMode %k SubgroupSize {size}")
    assert stored(module, engine, 0, items=128) == [size]


@pytest.mark.parametrize(
    "count",
    [
        "OpExecutionMode %k SubgroupsPerWorkgroup 2",
        "OpExecutionModeId %k SubgroupsPerWorkgroupId %two",
    ],
)
def test_queries_answer_for_the_required_sub_groups(
    context: cl.Context, tmp_path: Path, count: str
) -> None:
    module = with_sub_group_modes(tmp_path, "OpExecutionMode %k SubgroupSize 8", count)
    [built] = cl.Program(context, module.read_bytes()).build().all_kernels()
    device, info = context.devices[0], cl.kernel_sub_group_info
    assert built.get_sub_group_info(device, info.COMPILE_NUM_SUB_GROUPS) == 2
    assert built.get_sub_group_info(device, info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, (16,)) == 8
    assert built.get_sub_group_info(device, info.SUB_GROUP_COUNT_FOR_NDRANGE, (4, 4)) == 2
    assert built.get_sub_group_info(device, info.LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 2)[0] == 16
    assert built.get_sub_group_info(device, info.LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3)[0] == 0


def test_a_constant_can_require_the_group_size(context: cl.Context, tmp_path: Path) -> None:
    sides = "%triple = OpTypeVector %int 3\n%sides = OpConstantComposite %triple %two %one %two"
    module = kernel(tmp_path, STORE_ONE, "OpDecorate %sides BuiltIn WorkgroupSize", sides)
    [built] = cl.Program(context, module.read_bytes()).build().all_kernels()
    query = cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE
    assert built.get_work_group_info(query, context.devices[0]) == [2, 1, 2]


@each_engine
def test_an_initializer_runs_first(tmp_path: Path, engine: str) -> None:
    notes = 'OpEntryPoint Kernel %setup "setup"\nOpExecutionMode %setup Initializer'
    declarations = """
        %value = OpVariable %global CrossWorkgroup %zero
        %plain = OpTypeFunction %void
        %setup = OpFunction %void None %plain
        %setup_start = OpLabel
        OpStore %value %two
        OpReturn
        OpFunctionEnd"""
    module = kernel(
        tmp_path, "%found = OpLoad %int %value\nOpStore %out %found", notes, declarations
    )
    assert stored(module, engine, 0) == [2]


@each_engine
def test_local_memory_can_start_as_zero(tmp_path: Path, engine: str) -> None:
    declarations = """
        %local = OpTypePointer Workgroup %int
        %null = OpConstantNull %int
        %cell = OpVariable %local Workgroup %null"""
    body = "%found = OpLoad %int %cell\nOpStore %out %found"
    assert stored(kernel(tmp_path, body, "", declarations), engine, 9) == [0]


@each_engine
def test_stated_offsets_and_strides_hold_in_a_kernel(tmp_path: Path, engine: str) -> None:
    notes = """
        OpDecorate %pair ArrayStride 8
        OpDecorate %later Offset 4
        %later = OpDecorationGroup
        OpGroupMemberDecorate %later %record 0"""
    declarations = """
        %pair = OpTypeArray %int %two
        %record = OpTypeStruct %pair
        %to_record = OpTypePointer CrossWorkgroup %record"""
    body = """
        %whole = OpBitcast %to_record %out
        %place = OpAccessChain %global %whole %zero %one
        OpStore %place %one"""
    assert stored(kernel(tmp_path, body, notes, declarations), engine, 0, 0, 0, 0) == [0, 0, 0, 1]


@each_engine
def test_hints_are_skipped(tmp_path: Path, engine: str) -> None:
    notes = """
        OpExecutionMode %k MaxWorkDimINTEL 1
        %domain = OpAliasDomainDeclINTEL
        %scope = OpAliasScopeDeclINTEL %domain
        %scopes = OpAliasScopeListDeclINTEL %scope
        OpDecorate %next MaxByteOffset 4
        OpDecorateString %out UserSemantic "anything"
    """
    # The second set of memory operands comes after the first's list of scopes.
    body = """
        %next = OpPtrAccessChain %global %out %one
        OpCopyMemory %out %next !0x10002 !4 %scopes !0x20002 !4 %scopes"""
    assert stored(kernel(tmp_path, body, notes), engine, 0, 5) == [5, 5]


@pytest.mark.parametrize(
    "notes, body, cause",
    [
        ("OpExecutionMode %k Finalizer", STORE_ONE, "the execution mode Finalizer"),
        ("OpExecutionMode %k !9999", STORE_ONE, "the execution mode 9999"),
        ("OpExecutionMode %k SubgroupSize 24", STORE_ONE, "SubgroupSize of 24"),
        ("OpDecorate %k !5822 !32 !1", STORE_ONE, "the decoration FunctionRoundingModeINTEL"),
        ("OpDecorate %one !9999", STORE_ONE, "the decoration 9999"),
        ("OpDecorate %int !9999", STORE_ONE, "the decoration 9999"),
        ("OpDecorate %x !9999", "%x = OpLoad %int %out", "the decoration 9999"),
        ("OpDecorate %out FuncParamAttr !99", STORE_ONE, "the parameter attribute 99"),
        ("", "OpStore %out %one !0x400", "the memory operand 0x400"),
        ("", "OpControlBarrier %one %one %zero", "a barrier for more than a work-group"),
    ],
)
def test_the_rest_is_refused_by_name(tmp_path: Path, notes: str, body: str, cause: str) -> None:
    message = refusal(kernel(tmp_path, body, notes))
    assert cause in message and "is not supported" in message


UNSUPPORTED = """
    %wide = OpTypeInt 256 0
    %holder = OpTypeStruct %wide
    %huge = OpConstant %wide !1 !0 !0 !0 !0 !0 !0 !0
    %takes_holder = OpTypeFunction %void %holder
    %gives_int = OpTypeFunction %int
    %odd = OpFunction %void None %takes_holder
    %held = OpFunctionParameter %holder
    %odd_start = OpLabel
    OpReturn
    OpFunctionEnd
    %media = OpFunction %int None %gives_int
    %media_start = OpLabel
    %block = OpSubgroupImageMediaBlockReadINTEL %int %one %zero %one %one
    OpReturnValue %block
    OpFunctionEnd"""


@each_engine
def test_what_no_kernel_reaches_may_be_unsupported(tmp_path: Path, engine: str) -> None:
    assert stored(kernel(tmp_path, STORE_ONE, "", UNSUPPORTED), engine, 0) == [1]


def test_it_is_refused_once_a_kernel_reaches_it(tmp_path: Path) -> None:
    cause = "OpSubgroupImageMediaBlockReadINTEL is not supported"
    assert cause in refusal(kernel(tmp_path, "%x = OpFunctionCall %int %media", "", UNSUPPORTED))
    export = 'OpDecorate %media LinkageAttributes "media_all" Export'
    caller = tmp_path / "caller.cl"
    caller.write_text("int media_all(void); kernel void c(global int *x) { *x = media_all(); }")
    library = kernel(tmp_path, STORE_ONE, export, UNSUPPORTED)
    assert cause in refusal(library, caller)


def test_an_initializer_has_a_limit(tmp_path: Path) -> None:
    text = """
        OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %length = OpConstant %int 100000000
        %array = OpTypeArray %int %length
        %record = OpTypeStruct %array %int
        %zeros = OpConstantNull %array
        %first = OpConstantComposite %record %zeros %length
        %global = OpTypePointer CrossWorkgroup %record
        %variable = OpVariable %global CrossWorkgroup %first
        %signature = OpTypeFunction %void
        %k = OpFunction %void None %signature
        %start = OpLabel
        %alias = OpCopyObject %global %variable
        OpReturn
        OpFunctionEnd"""
    assert f"an initializer of over {256 << 20} bytes" in refusal(assemble(tmp_path, text))


LARGE = f"""
    %length = OpConstant %int 5000
    %array = OpTypeArray %int %length
    %pair = OpTypeVector %int 2
    %record = OpTypeStruct %pair %array
    %to_array = OpTypePointer Function %array
    %to_int = OpTypePointer Function %int
    %zeros = OpConstantNull %array
    %no_pair = OpConstantNull %pair
    %counting = OpConstantComposite %array {"%one %two " * 2500}
    %changes = OpTypeFunction %array %array
    %bump = OpFunction %array DontInline %changes
    %given = OpFunctionParameter %array
    %bump_start = OpLabel
    %last = OpCompositeExtract %int %given 4999
    %more = OpIAdd %int %last %one
    %bumped = OpCompositeInsert %array %more %given 4999
    OpReturnValue %bumped
    OpFunctionEnd"""

# Each round does (a, b) = (bump(b), a). The last elements go (0, 2), (3, 0), (1, 3), (4, 1).
SWAPPING_LOOP = """
    %rounds = OpLoad %int %out
    OpBranch %head
    %head = OpLabel
    %a = OpPhi %array %zeros %start %next %body
    %b = OpPhi %array %counting %start %a %body
    %done = OpPhi %int %zero %start %counted %body
    %goes_on = OpULessThan %bool %done %rounds
    OpBranchConditional %goes_on %body %end
    %body = OpLabel
    %next = OpFunctionCall %array %bump %b
    %counted = OpIAdd %int %done %one
    OpBranch %head
    %end = OpLabel
    %of_a = OpCompositeExtract %int %a 4999
    %of_b = OpCompositeExtract %int %b 4999
    %shifted = OpIMul %int %of_a %length
    %result = OpIAdd %int %shifted %of_b"""

NULL_INITIALIZER = """
    %table = OpVariable %to_array Function %zeros
    %index = OpLoad %int %out
    %place = OpAccessChain %to_int %table %index
    %result = OpLoad %int %place"""

LOAD_BEFORE_STORE = """
    %table = OpVariable %to_array Function %counting
    %before = OpLoad %array %table
    OpStore %table %zeros
    %result = OpCompositeExtract %int %before 4999"""

NESTED = """
    %choice = OpLoad %int %out
    %is_three = OpUGreaterThan %bool %choice %two
    %chosen = OpSelect %array %is_three %counting %zeros
    %whole = OpCompositeConstruct %record %no_pair %chosen
    %changed = OpCompositeInsert %record %length %whole 0 1
    %inner = OpCompositeExtract %array %changed 1
    %element = OpCompositeExtract %int %inner 1
    %component = OpCompositeExtract %int %changed 0 1
    %result = OpIAdd %int %element %component"""


@each_engine
@pytest.mark.parametrize(
    "body, expected",
    [(NULL_INITIALIZER, 0), (LOAD_BEFORE_STORE, 2), (NESTED, 5002), (SWAPPING_LOOP, 4 * 5000 + 1)],
    ids=["null", "load", "nested", "loop"],
)
def test_large_arrays_are_values(tmp_path: Path, engine: str, body: str, expected: int) -> None:
    module = kernel(tmp_path, f"{body}\nOpStore %out %result", "", LARGE)
    assert stored(module, engine, 3) == [expected]
