"""The extensions that only add queries."""

import re
import uuid
from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_size_t, c_ubyte, c_uint, c_void_p
from typing import Any

import pytest
from c_client import Scene
from client import run

DEVICE_UUID, DRIVER_UUID, LUID_VALID, LUID, NODE_MASK = range(0x106A, 0x106F)
SPIRV_INSTRUCTION_SETS, SPIRV_EXTENSIONS, SPIRV_CAPABILITIES = range(0x12B9, 0x12BC)
INVALID_VALUE, INVALID_CONTEXT, INVALID_KERNEL_ARGS, INVALID_WORK_DIMENSION = -30, -34, -52, -53
INVALID_GLOBAL_OFFSET, INVALID_GLOBAL_WORK_SIZE = -56, -63

LOCAL_SIZE = """kernel void k(global int *size) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
        for (int axis = 0; axis < 3; axis++) size[axis] = get_local_size(axis);
}"""


def test_uuids_are_well_formed_and_there_is_no_luid(c: Scene) -> None:
    ids = [uuid.UUID(bytes=bytes(c.device_info(q, c_ubyte))) for q in (DEVICE_UUID, DRIVER_UUID)]
    assert [each.version for each in ids] == [5, 5] and ids[0] != ids[1]
    assert c.device_info(LUID_VALID, c_uint) == [0]
    assert (len(c.device_info(LUID, c_ubyte)), len(c.device_info(NODE_MASK, c_uint))) == (8, 1)


def test_only_the_target_changes_the_uuid_of_the_device() -> None:
    def uuids(**settings: str) -> list[str]:
        return re.findall(r"CL_D\w+_UUID_KHR +(\S+)", run("clinfo", "--raw", **settings).stdout)

    device, driver = uuids(TREFOIL_TARGET="scalar32")
    assert uuids(TREFOIL_TARGET="scalar32", TREFOIL_ENGINE="sim") == [device, driver]
    other_device, same_driver = uuids(TREFOIL_TARGET="vec4")
    assert other_device != device and same_driver == driver


def test_the_spirv_queries_follow_the_features(c: Scene) -> None:
    assert b"OpenCL.std" in c.device_info(SPIRV_INSTRUCTION_SETS, c_char_p)
    assert b"SPV_KHR_expect_assume" in c.device_info(SPIRV_EXTENSIONS, c_char_p)
    tokens = c.device_info(SPIRV_CAPABILITIES, c_uint)
    shader, kernel, float64, image_basic, pipes, generic_pointer = 1, 6, 10, 13, 17, 38
    assert {kernel, float64, image_basic, generic_pointer} <= set(tokens)
    assert not {shader, pipes} & set(tokens)
    assert len(set(tokens)) == len(tokens)


def sizes(*sides: int) -> Any:
    return (c_size_t * len(sides))(*sides)


def suggest(c: Scene, kernel: c_void_p, dimensions: int, *offset_global_local: Any) -> int:
    signature = CFUNCTYPE(c_int, c_void_p, c_void_p, c_uint, c_void_p, c_void_p, c_void_p)
    function = signature(c.extension_function("clGetKernelSuggestedLocalWorkSizeKHR") or 0)
    return function(c.queue, kernel, dimensions, *offset_global_local)


@pytest.mark.parametrize(
    ("attribute", "sides"),
    [
        ("", (65536,)),
        ("", (1009,)),
        ("", (96, 50)),
        ("", (4, 6, 1000)),
        ("__attribute__((reqd_work_group_size(3, 5, 1)))", (96, 50)),
    ],
)
def test_the_suggested_size_is_the_one_that_a_launch_gets(
    c: Scene, attribute: str, sides: tuple[int, ...]
) -> None:
    kernel, buffer, seen = c.kernel(attribute + LOCAL_SIZE, "k"), c.buffer(), (c_int * 4)()
    assert c.api.clSetKernelArg(kernel, 0, c_size_t(8), byref(buffer)) == 0
    used, local = len(sides), sizes(0, 0, 0)
    assert suggest(c, kernel, used, None, sizes(*sides), local) == 0
    launch = c.queue, kernel, used, None, sizes(*sides), None
    assert c.api.clEnqueueNDRangeKernel(*launch, 0, None, None) == c.read(buffer, seen) == 0
    assert list(local) == seen[:used] + [0] * (3 - used)


def test_wrong_requests_for_a_size_are_refused(c: Scene) -> None:
    kernel, local = c.kernel(LOCAL_SIZE, "k"), sizes(0)
    assert suggest(c, kernel, 1, None, sizes(8), local) == INVALID_KERNEL_ARGS
    assert c.api.clSetKernelArg(kernel, 0, c_size_t(8), None) == 0
    assert suggest(Scene(), kernel, 1, None, sizes(8), local) == INVALID_CONTEXT
    assert suggest(c, kernel, 4, None, sizes(8, 8, 8, 8), local) == INVALID_WORK_DIMENSION
    assert suggest(c, kernel, 1, None, None, local) == INVALID_GLOBAL_WORK_SIZE
    assert suggest(c, kernel, 1, None, sizes(0), local) == INVALID_GLOBAL_WORK_SIZE
    assert suggest(c, kernel, 1, sizes(2**64 - 1), sizes(8), local) == INVALID_GLOBAL_OFFSET
    assert suggest(c, kernel, 1, None, sizes(8), None) == INVALID_VALUE
    assert list(local) == [0]
