"""Images in kernels: shapes, samplers and formats, against calculations in NumPy."""

import itertools
import math
from typing import Any

import numpy as np
import pyopencl as cl
import pytest
from client import Compile, download, image_of, to_spirv, upload
from numpy.testing import assert_allclose, assert_array_equal

modes, orders, types = cl.addressing_mode, cl.channel_order, cl.channel_type
RGBA_FLOAT = cl.ImageFormat(orders.RGBA, types.FLOAT)

# The sides, and the components of a four-component vector that make the coordinates.
SHAPES = {
    "image1d": ((8,), "x"),
    "image1d_array": ((8, 3), "xy"),
    "image2d": ((8, 4), "xy"),
    "image2d_array": ((8, 4, 3), "xyzw"),
    "image3d": ((8, 4, 2), "xyzw"),
}


def floats(queue: cl.CommandQueue, buffer: cl.Buffer) -> np.ndarray:
    return np.array(download(queue, buffer), np.int32).view(np.float32).reshape(-1, 4)


def wrapped(index: int, side: int, mode: int) -> int | None:
    """The texel that an index stands for, or None for the border."""
    if mode == modes.REPEAT:
        return index % side
    if mode == modes.MIRRORED_REPEAT:
        return min(index % (2 * side), (-1 - index) % (2 * side))
    if mode == modes.CLAMP and not 0 <= index < side:
        return None
    return min(max(index, 0), side - 1)


def sampled(texels: np.ndarray, at: Any, is_array: bool, sampler: tuple[bool, int, int]) -> Any:
    """`texels` is indexed by x, then y, then z."""
    normalized, mode, filtering = sampler
    if is_array:
        layer = min(max(round(at[texels.ndim - 2]), 0), texels.shape[-2] - 1)
        texels = texels[..., layer, :]
    axes = []
    for side, coordinate in zip(texels.shape[:-1], at, strict=False):
        place = float(coordinate) * (side if normalized else 1)
        before = math.floor(place - 0.5)
        share = place - 0.5 - before
        linear = filtering == cl.filter_mode.LINEAR
        taps = [(before, 1 - share), (before + 1, share)] if linear else [(math.floor(place), 1.0)]
        axes.append([(wrapped(index, side, mode), weight) for index, weight in taps])
    colour = np.zeros(4)
    for corner in itertools.product(*axes):
        indices, weights = zip(*corner, strict=True)
        if None not in indices:
            colour += math.prod(weights) * texels[indices]
    return colour


@pytest.mark.parametrize("shape", SHAPES)
def test_every_sampler(queue: cl.CommandQueue, kernel_of: Compile, shape: str) -> None:
    context, random, (sides, pick) = queue.context, np.random.default_rng(1), SHAPES[shape]
    texels = random.random((*reversed(sides), 4), np.float32)
    image = image_of(context, shape, RGBA_FLOAT, sides, texels)
    by_x = np.moveaxis(texels.T, 0, -1)
    kernel = kernel_of(f"""
        kernel void k(read_only {shape}_t image, sampler_t sampler, global float4 *at) {{
            at[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)].{pick});
        }}""")
    addressing = [modes.CLAMP_TO_EDGE, modes.CLAMP, modes.REPEAT, modes.MIRRORED_REPEAT]
    filters = [cl.filter_mode.NEAREST, cl.filter_mode.LINEAR]
    for sampler in itertools.product([False, True], addressing, filters):
        if not sampler[0] and sampler[1] in addressing[2:]:
            continue
        # Odd multiples of 1/64 are exact, and never on the edge between two texels.
        steps = 2 * random.integers(-80, 112, (64, 4)) + 1
        at = (steps / (64 if sampler[0] else 16)).astype(np.float32)
        buffer = upload(context, at.view(np.int32))
        kernel(queue, (64,), None, image, cl.Sampler(context, *sampler), buffer)
        expected = [sampled(by_x, point, "array" in shape, sampler) for point in at]
        assert_allclose(floats(queue, buffer), expected, atol=1e-6, err_msg=str(sampler))


def test_constant_samplers_and_wild_coordinates(
    queue: cl.CommandQueue, kernel_of: Compile, capfd: pytest.CaptureFixture[str]
) -> None:
    kernel = kernel_of("""
        constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        kernel void k(read_write image2d_t both, read_only image2d_t image, global float4 *out) {
            const sampler_t tiles =
                CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
            const sampler_t promise = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
            out[0] = read_imagef(image, border, (int2)(1, 0));
            out[1] = read_imagef(image, border, (int2)(2, 0));
            out[2] = read_imagef(image, tiles, (float2)(0, 0.25f));
            out[3] = read_imagef(image, promise, (float2)(1e30f, -INFINITY));
            out[4] = read_imagef(image, (int2)(INT_MIN, INT_MAX));
            out[5] = read_imagef(image, border, (float2)(NAN));
            write_imagef(both, (int2)(0, 1), 2 * read_imagef(both, (int2)(1, 1)));
            write_imagef(both, (int2)(2, 0), (float4)(9));
            write_imagef(both, (int2)(-1, 1), (float4)(9));
        }""")
    context, texels = queue.context, np.array([[1, 2], [3, 4]], np.float32)
    red = cl.ImageFormat(orders.R, types.FLOAT)
    both, image = (image_of(context, "image2d", red, (2, 2), texels) for _ in range(2))
    out = upload(context, [0] * 24)
    kernel(queue, (1,), None, both, image, out)
    assert_array_equal(floats(queue, out), [[red, 0, 0, 1] for red in [2, 0, 1.5, 2, 3, 0]])
    cl.enqueue_copy(queue, texels, both, origin=(0, 0), region=(2, 2))
    assert texels.tolist() == [[1, 2], [8, 4]]
    assert capfd.readouterr().err == ""


CHANNELS = {
    types.SNORM_INT8: "i1",
    types.SNORM_INT16: "i2",
    types.UNORM_INT8: "u1",
    types.UNORM_INT16: "u2",
    types.SIGNED_INT8: "i1",
    types.SIGNED_INT16: "i2",
    types.SIGNED_INT32: "i4",
    types.UNSIGNED_INT8: "u1",
    types.UNSIGNED_INT16: "u2",
    types.UNSIGNED_INT32: "u4",
    types.HALF_FLOAT: "f2",
    types.FLOAT: "f4",
}
# The bits of red, green and blue.
PACKED = {
    types.UNORM_SHORT_565: (5, 6, 5),
    types.UNORM_SHORT_555: (5, 5, 5),
    types.UNORM_INT_101010: (10, 10, 10),
}


def round_trip(image_format: cl.ImageFormat, colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The texels that writing these colours leaves, and the colours that reading them gives."""
    # PyOpenCL has no name for CL_ARGB.
    order = orders.to_string(image_format.channel_order, "%x").replace("10b7", "ARGB")
    channel = image_format.channel_data_type
    stored = ["RGBA".index(name) for name in {"INTENSITY": "R", "LUMINANCE": "R"}.get(order, order)]
    values = colours[:, stored]
    if channel in PACKED:
        _, green, blue = PACKED[channel]
        steps = (2 ** np.array(PACKED[channel]) - 1).astype(np.float32)
        levels = np.rint(values * steps).clip(0, steps)
        texels = levels.astype(int) @ [1 << green + blue, 1 << blue, 1]
        texels, values = texels.astype("u4" if blue == 10 else "u2"), levels / steps
    elif CHANNELS[channel][0] == "f":
        texels = values = values.astype(CHANNELS[channel])
    else:
        limits = np.iinfo(CHANNELS[channel])
        scale = np.float32(limits.max) if colours.dtype.kind == "f" else None
        levels = np.rint(values * scale) if scale else values.astype(np.int64)
        texels = values = levels.clip(limits.min, limits.max).astype(limits.dtype)
        values = np.maximum(texels / scale, -1) if scale else texels
    read = np.tile(np.array([0, 0, 0, 1], colours.dtype), (len(colours), 1))
    read[:, {"INTENSITY": [0, 1, 2, 3], "LUMINANCE": [0, 1, 2]}.get(order, stored)] = values
    return texels, read


DEPTH_AND_SRGB_ORDERS = range(0x10BD, 0x10C3)


@pytest.mark.parametrize("kind", ["float", "int", "uint"])
def test_every_format(queue: cl.CommandQueue, kernel_of: Compile, kind: str) -> None:
    context, random = queue.context, np.random.default_rng(2)
    suffix, family = {"float": ("f", ""), "int": ("i", "SIGNED"), "uint": ("ui", "UNSIGNED")}[kind]
    kernel = kernel_of(f"""
        kernel void k(read_write image2d_t image, global {kind}4 *colours) {{
            int2 at = (int2)(get_global_id(0), 0);
            write_image{suffix}(image, at, colours[at.x]);
            atomic_work_item_fence(
                CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
            colours[at.x] = read_image{suffix}(image, at);
        }}""")
    numbers = random.integers(-(2**31), 2**31, (40, 4)) >> random.integers(0, 32, (40, 4))
    colours = random.uniform(-1.3, 1.3, (40, 4)) if kind == "float" else numbers
    colours = colours.astype(f"{kind}32")

    def fits(image_format: cl.ImageFormat) -> bool:
        # Depth and sRGB have tests of their own.
        if image_format.channel_order in DEPTH_AND_SRGB_ORDERS:
            return False
        name = types.to_string(image_format.channel_data_type)
        return name.startswith(family) if family else "SIGNED" not in name

    formats = cl.get_supported_image_formats(context, 0, cl.mem_object_type.IMAGE2D)
    formats = list(filter(fits, formats))
    assert len(formats) == (51 if kind == "float" else 18)
    for image_format in formats:
        what = f"{image_format.channel_order:x} {image_format.channel_data_type:x}"
        expected, read = round_trip(image_format, colours)
        texels, buffer = np.zeros_like(expected, order="C"), upload(context, colours.view(np.int32))
        image = image_of(context, "image2d", image_format, (40, 1), texels)
        kernel(queue, (40,), None, image, buffer)
        cl.enqueue_copy(queue, texels, image, origin=(0,), region=(40,))
        assert_array_equal(texels, expected, what)
        assert_array_equal(floats(queue, buffer).view(colours.dtype), read, what)

        cl.enqueue_fill_image(queue, image, colours[7], (0,), (40,))
        cl.enqueue_copy(queue, texels, image, origin=(0,), region=(40,))
        assert_array_equal(texels[39], expected[7], what)


def test_queries_and_writes_in_three_dimensions(queue: cl.CommandQueue, kernel_of: Compile) -> None:
    kernel = kernel_of("""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(write_only image3d_t volume, read_only image2d_array_t layers,
                      read_only image1d_buffer_t line, global int4 *out) {
            out[0] = get_image_dim(volume);
            out[1] = (int4)(get_image_dim(layers), get_image_array_size(layers),
                            get_image_width(line));
            out[2] = (int4)(get_image_height(layers), get_image_depth(volume),
                            get_image_channel_order(volume), get_image_channel_data_type(line));
            write_imageh(volume, (int4)(3, 1, 1, 0), read_imageh(line, 1));
        }""")
    context, texels = queue.context, np.zeros((2, 3, 4, 4), np.float32)
    volume = image_of(context, "image3d", RGBA_FLOAT, (4, 3, 2), texels)
    layers = image_of(context, "image2d_array", RGBA_FLOAT, (2, 3, 4), texels)
    buffer = upload(context, np.arange(20, dtype=np.float32).view(np.int32))
    line = cl.create_image(context, 0, RGBA_FLOAT, (5,), buffer=buffer)
    out = upload(context, [-1] * 12)
    kernel(queue, (1,), None, volume, layers, line, out)
    assert download(queue, out) == [4, 3, 2, 0, 2, 3, 4, 5, 3, 2, orders.RGBA, types.FLOAT]
    cl.enqueue_copy(queue, texels, volume, origin=(0, 0, 0), region=(4, 3, 2))
    assert texels[1, 1, 3].tolist() == [4, 5, 6, 7] and texels.sum() == 22


def test_spirv_has_its_own_numbers_for_channel_types(queue: cl.CommandQueue) -> None:
    source = """kernel void k(read_only image2d_t image, global int *out) {
        *out = get_image_channel_data_type(image);
    }"""
    module = bytearray(to_spirv(source, ""))
    module[8:12] = bytes(4)  # No known producer, so none of clang's quirks.
    [kernel] = cl.Program(queue.context, bytes(module)).build().all_kernels()
    out = upload(queue.context, [0])
    kernel(queue, (1,), None, cl.create_image(queue.context, 0, RGBA_FLOAT, (1, 1)), out)
    assert download(queue, out) == [types.FLOAT - types.SNORM_INT8]
