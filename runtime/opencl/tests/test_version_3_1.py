"""What OpenCL 3.1 adds, and the images that it leaves optional."""

import numpy as np
import pyopencl as cl
import pytest
from client import download, image_of, only_kernel, upload

ORDER, TYPE = cl.channel_order, cl.channel_type
DEPTH = 0x10BD


@pytest.mark.parametrize(
    ("options", "language"), [("", 120), ("-cl-std=CL3.0", 300), ("-cl-std=CL3.1", 310)]
)
def test_version_macros_and_an_empty_local_argument(
    queue: cl.CommandQueue, options: str, language: int
) -> None:
    source = """kernel void k(global int *x, local int *unused) {
        x[0] = __OPENCL_VERSION__; x[1] = __OPENCL_C_VERSION__; x[2] = CL_VERSION_3_1;
    }"""
    x = upload(queue.context, [0, 0, 0])
    only_kernel(queue.context, source, f"{options} -Werror")(
        queue, (1,), None, x, cl.LocalMemory(0)
    )
    assert download(queue, x) == [310, language, 310]


def texels_of(queue: cl.CommandQueue, image: cl.Image, like: np.ndarray) -> np.ndarray:
    texels = np.empty_like(like)
    cl.enqueue_copy(queue, texels, image, origin=(0, 0), region=image.shape)
    return texels


def test_every_srgb_value_is_read_by_the_curve_and_written_back_unchanged(
    queue: cl.CommandQueue,
) -> None:
    stored, image_format = (
        np.arange(256, dtype=np.uint8).repeat(4),
        cl.ImageFormat(ORDER.sRGBA, TYPE.UNORM_INT8),
    )
    source = """kernel void k(read_only image2d_t from, write_only image2d_t to, global float4 *x) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(to, at, x[at.x] = read_imagef(from, at));
    }"""
    images = [
        image_of(queue.context, "image2d", image_format, (256, 1), texels)
        for texels in (stored, 0 * stored)
    ]
    x = upload(queue.context, np.zeros(1024))
    only_kernel(queue.context, source)(queue, (256,), None, *images, x)

    read, plain = (
        np.array(download(queue, x), np.int32).view(np.float32).reshape(256, 4),
        np.arange(256) / 255,
    )
    linear = np.where(plain <= 0.04045, plain / 12.92, ((plain + 0.055) / 1.055) ** 2.4)
    np.testing.assert_allclose(read, np.stack([linear, linear, linear, plain], 1), rtol=3e-6)
    assert read[255].tolist() == [1, 1, 1, 1]
    assert texels_of(queue, images[1], stored).tolist() == stored.tolist()


def test_a_depth_is_one_number(queue: cl.CommandQueue) -> None:
    depths = np.array([0.25, 1], np.float32)
    source = """kernel void k(read_only image2d_depth_t from, write_only image2d_depth_t to) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(to, at, read_imagef(from, at) - 0.25f);
    }"""
    given = image_of(queue.context, "image2d", cl.ImageFormat(DEPTH, TYPE.FLOAT), (2, 1), depths)
    zeros = np.zeros(2, np.uint16)
    result = image_of(
        queue.context, "image2d", cl.ImageFormat(DEPTH, TYPE.UNORM_INT16), (2, 1), zeros
    )
    only_kernel(queue.context, source, "-cl-std=CL3.0")(queue, (2,), None, given, result)
    assert texels_of(queue, result, zeros).tolist() == [0, round(0.75 * 65535)]


def test_an_image_of_a_buffer_shares_its_bytes(queue: cl.CommandQueue) -> None:
    buffer, description = upload(queue.context, range(6)), cl.ImageDescriptor()
    description.image_type, description.buffer = cl.mem_object_type.IMAGE2D, buffer
    description.shape, description.pitches = (2, 2), (12, 0)
    description.array_size, description.num_mip_levels, description.num_samples = 0, 0, 0
    image = cl.Image(queue.context, 0, cl.ImageFormat(ORDER.R, TYPE.SIGNED_INT32), desc=description)
    source = """kernel void k(write_only image2d_t to) {
        write_imagei(to, (int2)(1, get_global_id(0)), -1);
    }"""
    only_kernel(queue.context, source)(queue, (2,), None, image)
    assert download(queue, buffer) == [0, -1, 2, 3, -1, 5]
