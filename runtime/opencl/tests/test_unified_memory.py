"""Unified shared memory, and buffers with addresses."""

import threading
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p, sizeof

import pytest
from c_client import Scene, ints_at
from client import ADD, run, script

KINDS = {"Host": 0x4197, "Device": 0x4198, "Shared": 0x4199}
UNKNOWN = 0x4196
TYPE, BASE, SIZE, DEVICE = range(0x419A, 0x419E)
INVALID_VALUE, INVALID_OPERATION, INVALID_BUFFER_SIZE, INVALID_PROPERTY = -30, -59, -61, -64
NO_EVENTS = 0, None, None

FOLLOW = """typedef struct { global int *target; } Link;
kernel void follow(global Link *link) { link->target[get_global_id(0)] = 7; }"""


def address_of(block: c_void_p) -> int:
    assert block.value
    return block.value


def query(c: Scene, address: int, name: int) -> int:
    value = c_uint64(0)
    output = c_size_t(8), byref(value), None
    assert c.call("clGetMemAllocInfoINTEL", c.context, c_void_p(address), name, *output) == 0
    return value.value


def adder(c: Scene, pointer: c_void_p) -> c_void_p:
    kernel = c.kernel(ADD, "add")
    assert c.call("clSetKernelArgMemPointerINTEL", kernel, 0, pointer) == 0
    assert c.api.clSetKernelArg(kernel, 1, c_size_t(4), byref(c_int(5))) == 0
    return kernel


@pytest.mark.parametrize("kind", KINDS)
def test_an_allocation_is_filled_changed_from_its_middle_and_copied(c: Scene, kind: str) -> None:
    block, result = c.allocate(24, kind), (c_int * 6)()
    fill = block, byref(c_int(3)), c_size_t(4), c_size_t(24)
    assert c.call("clEnqueueMemFillINTEL", c.queue, *fill, *NO_EVENTS) == 0
    assert c.launch(adder(c, c_void_p(address_of(block) + 8)), 3) == 0
    assert c.call("clEnqueueMemcpyINTEL", c.queue, 1, result, block, c_size_t(24), *NO_EVENTS) == 0
    assert list(result) == [3, 3, 8, 8, 8, 3]
    assert (
        c.call("clEnqueueMemcpyINTEL", c.queue, 1, result, block, c_size_t(25), *NO_EVENTS)
        == INVALID_VALUE
    )


@pytest.mark.parametrize("kind", KINDS)
def test_queries_know_an_allocation_until_it_is_freed(c: Scene, kind: str) -> None:
    block = c.allocate(100, kind)
    answers = [query(c, address_of(block) + 99, name) for name in (TYPE, BASE, SIZE, DEVICE)]
    assert answers == [KINDS[kind], address_of(block), 100, 0 if kind == "Host" else c.device.value]
    assert query(c, address_of(block) + 100, TYPE) == UNKNOWN
    assert c.call("clMemFreeINTEL", c.context, c_void_p(address_of(block) + 4)) == INVALID_VALUE
    assert c.call("clMemFreeINTEL", c.context, block) == 0
    assert [query(c, address_of(block), name) for name in (TYPE, BASE, SIZE)] == [UNKNOWN, 0, 0]
    assert c.call("clMemFreeINTEL", c.context, block) == INVALID_VALUE


def test_impossible_allocations_have_their_codes(c: Scene) -> None:
    placed_on_device = (c_uint64 * 3)(0x4195, 2, 0)
    for properties, size, alignment, code in [
        (None, 0, 0, INVALID_BUFFER_SIZE),
        (None, 1 << 60, 0, INVALID_BUFFER_SIZE),
        (None, 8, 24, INVALID_VALUE),
        (placed_on_device, 8, 0, INVALID_PROPERTY),
    ]:
        made = c.make("clHostMemAllocINTEL", c.context, properties, c_size_t(size), alignment)
        assert (made[0].value, made[1]) == (None, code)


def test_a_waiting_launch_follows_a_pointer_to_a_block_that_came_later(c: Scene) -> None:
    link, kernel, gate = c.allocate(8), c.kernel(FOLLOW, "follow"), c.create("UserEvent", c.context)
    assert c.call("clSetKernelArgMemPointerINTEL", kernel, 0, link) == 0
    assert c.launch(kernel, 2, 1, byref(gate)) == 0
    target = c.allocate(8)
    c_void_p.from_address(address_of(link)).value = address_of(target)
    assert c.api.clSetUserEventStatus(gate, 0) == 0
    c.finish()
    assert list(ints_at(target, 2)) == [7, 7]


def test_a_blocking_free_waits_for_the_users_of_its_block_alone(c: Scene) -> None:
    used, unused, gate = c.allocate(4), c.allocate(4), c.create("UserEvent", c.context)
    assert c.launch(adder(c, used), 1, 1, byref(gate)) == 0
    assert c.call("clMemBlockingFreeINTEL", c.context, unused) == 0

    order = []

    def open_gate() -> None:
        order.append("opened")
        c.api.clSetUserEventStatus(gate, 0)

    threading.Timer(0.05, open_gate).start()
    assert c.call("clMemBlockingFreeINTEL", c.context, used) == 0
    assert order == ["opened"]


@pytest.mark.parametrize("engine", ["sim", "jit"])
@pytest.mark.parametrize("way", ["argument", "loaded"])
def test_a_use_after_free_is_reported_as_that(engine: str, way: str) -> None:
    done = run(
        *script(f"""
        from test_unified_memory import *
        c = Scene()
        block, link = c.allocate(40), c.allocate(8)
        c_void_p.from_address(address_of(link)).value = address_of(block)
        kernel = adder(c, block)
        if "{way}" == "loaded":
            kernel = c.kernel(FOLLOW, "follow")
            c.call("clSetKernelArgMemPointerINTEL", kernel, 0, link)
        c.call("clMemFreeINTEL", c.context, block)
        c.allocate(40)
        c.launch(kernel, 1)
        c.finish()
    """),
        TREFOIL_ENGINE=engine,
    )
    assert "at offset 0 of a block of 40 bytes that was freed: a use after free" in done.stderr


def test_a_buffer_with_an_address_is_reached_through_it(c: Scene) -> None:
    with_address, device_address = (c_uint64 * 3)(0x5000, 1, 0), c_uint(0x5001)
    buffer = c.create(
        "BufferWithProperties", c.context, with_address, c_uint64(0), c_size_t(16), None
    )
    address, link = c_uint64(), c.allocate(8)
    output = c_size_t(sizeof(address)), byref(address), None
    assert c.api.clGetMemObjectInfo(c.buffer(), device_address, *output) == INVALID_OPERATION
    assert c.api.clGetMemObjectInfo(buffer, device_address, *output) == 0

    c_void_p.from_address(address_of(link)).value = address.value
    follow, add = c.kernel(FOLLOW, "follow"), adder(c, c_void_p())
    assert c.call("clSetKernelArgMemPointerINTEL", follow, 0, link) == 0
    assert c.call("clSetKernelArgDevicePointerEXT", add, 0, c_uint64(address.value + 4)) == 0
    result = (c_int * 4)()
    assert (c.launch(follow, 4), c.launch(add, 2), c.read(buffer, result)) == (0, 0, 0)
    assert list(result) == [7, 12, 12, 7]


def test_variables_are_read_and_written_by_name(c: Scene) -> None:
    source = "global int table[2] = {1, 2}; kernel void k() { table[0] += table[1]; }"
    kernel, program, result = c.kernel(source, "k", "-cl-std=CL3.0"), c_void_p(), (c_int * 2)()
    assert c.api.clGetKernelInfo(kernel, 0x1194, c_size_t(8), byref(program), None) == 0
    table = c.queue, program, b"table", 1
    second = c_size_t(4), c_size_t(4), byref(c_int(40))
    assert c.call("clEnqueueWriteGlobalVariableINTEL", *table, *second, *NO_EVENTS) == 0
    assert c.launch(kernel, 1) == 0
    whole = c_size_t(8), c_size_t(0), result
    assert c.call("clEnqueueReadGlobalVariableINTEL", *table, *whole, *NO_EVENTS) == 0
    assert list(result) == [41, 40]
