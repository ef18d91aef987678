"""The host's calls for images and samplers."""

import numpy as np
import pyopencl as cl
from client import download, image_of, only_kernel, refused, upload
from numpy.testing import assert_array_equal

flags = cl.mem_flags
INTS = cl.ImageFormat(cl.channel_order.R, cl.channel_type.SIGNED_INT32)


def test_transfers_follow_the_hosts_pitches(queue: cl.CommandQueue) -> None:
    context, host = queue.context, np.arange(3 * 6 * 8, dtype=np.int32).reshape(3, 6, 8)
    expected = host.copy()
    image = cl.create_image(context, flags.USE_HOST_PTR, INTS, (5, 4, 3), (32, 192), host)
    assert (image.width, image.height, image.depth, image.array_size) == (5, 4, 3, 0)
    assert (image.row_pitch, image.slice_pitch, image.element_size) == (32, 192, 4)

    cl.enqueue_fill_image(queue, image, np.array([-1, 0, 0, 0], np.int32), (1, 1, 0), (3, 2, 2))
    expected[:2, 1:3, 1:4] = -1
    cl.enqueue_copy(
        queue, image, image, src_origin=(0, 0, 2), dest_origin=(3, 2, 0), region=(2, 2, 1)
    )
    expected[0, 2:4, 3:5] = expected[2, :2, :2]
    buffer = upload(context, [0] * 9)
    cl.enqueue_copy(queue, buffer, image, offset=4, origin=(3, 2, 1), region=(2, 2, 2))
    assert download(queue, buffer) == [0, *expected[1:3, 2:4, 3:5].flat]
    cl.enqueue_copy(queue, image, buffer, offset=8, origin=(0, 3, 2), region=(2, 1, 1))
    expected[2, 3, :2] = download(queue, buffer)[2:4]

    mapped, _, *pitches = cl.enqueue_map_image(
        queue, image, cl.map_flags.READ, (1, 2, 1), (2, 1, 1), (2,), np.int32
    )
    assert (mapped.tolist(), pitches) == (expected[1, 2, 1:3].tolist(), [32, 192])
    mapped.base.release(queue)
    assert_array_equal(host, expected)


def test_the_layers_of_a_1d_array_are_slices(queue: cl.CommandQueue) -> None:
    image = image_of(queue.context, "image1d_array", INTS, (3, 2), np.arange(6, dtype=np.int32))
    assert (image.height, image.array_size, image.row_pitch, image.slice_pitch) == (0, 2, 12, 12)
    mapped, _, _, slice_pitch = cl.enqueue_map_image(
        queue, image, cl.map_flags.READ, (1, 1), (2, 1), (2,), np.int32
    )
    assert (mapped.tolist(), slice_pitch) == ([4, 5], 12)


def test_wrong_images_and_regions_are_refused(queue: cl.CommandQueue) -> None:
    context, host = queue.context, np.zeros(64, np.int32)
    image = cl.create_image(context, 0, INTS, (4, 4))
    rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
    with refused("INVALID_IMAGE_SIZE"):
        cl.create_image(context, 0, INTS, (queue.device.image2d_max_width + 1, 1))
    with refused("INVALID_IMAGE_SIZE"):
        cl.create_image(context, 0, INTS, (3,), buffer=upload(context, [1, 2]))
    with refused("INVALID_IMAGE_DESCRIPTOR"):
        cl.create_image(context, flags.USE_HOST_PTR, INTS, (4, 4), (18,), host)
    with refused("INVALID_IMAGE_FORMAT_DESCRIPTOR"):
        cl.create_image(
            context, 0, cl.ImageFormat(cl.channel_order.BGRA, cl.channel_type.FLOAT), (4, 4)
        )
    with refused("IMAGE_FORMAT_NOT_SUPPORTED"):
        cl.create_image(
            context, 0, cl.ImageFormat(cl.channel_order.Rx, rgba.channel_data_type), (4, 4)
        )
    for origin, region in [((3, 0), (2, 1)), ((0, 0, 1), (1, 1)), ((2**64 - 1, 0), (2, 1))]:
        with refused("INVALID_VALUE"):
            cl.enqueue_copy(queue, host, image, origin=origin, region=region)
    corners = {"src_origin": (0, 0), "dest_origin": (1, 1), "region": (2, 2)}
    with refused("MEM_COPY_OVERLAP"):
        cl.enqueue_copy(queue, image, image, **corners)
    with refused("IMAGE_FORMAT_MISMATCH"):
        cl.enqueue_copy(queue, cl.create_image(context, 0, rgba, (4, 4)), image, **corners)
    with refused("INVALID_MEM_OBJECT"):
        cl.enqueue_fill_buffer(queue, image, np.int32(0), 0, 4)


def test_arguments_must_have_their_declared_types(context: cl.Context) -> None:
    source = "kernel void k(write_only image2d_t image, sampler_t sampler, global int *x) {}"
    kernel, image = only_kernel(context, source), cl.create_image(context, 0, INTS, (4, 4))
    access = kernel.get_arg_info(0, cl.kernel_arg_info.ACCESS_QUALIFIER)
    assert access == cl.kernel_arg_access_qualifier.WRITE_ONLY
    for index, value, code in [
        (0, upload(context, [0] * 64), "INVALID_MEM_OBJECT"),
        (0, cl.create_image(context, 0, INTS, (4, 4, 4)), "INVALID_ARG_VALUE"),
        (0, cl.create_image(context, flags.READ_ONLY, INTS, (4, 4)), "INVALID_ARG_VALUE"),
        (1, image, "INVALID_SAMPLER"),
        (2, image, "INVALID_MEM_OBJECT"),
    ]:
        with refused(code):
            kernel.set_arg(index, value)


def test_a_sampler_tells_its_modes(context: cl.Context) -> None:
    modes = (True, cl.addressing_mode.REPEAT, cl.filter_mode.LINEAR)
    sampler = cl.Sampler(context, *modes)
    assert (sampler.normalized_coords, sampler.addressing_mode, sampler.filter_mode) == modes
    with refused("INVALID_VALUE"):
        cl.Sampler(context, True, cl.filter_mode.LINEAR, cl.filter_mode.LINEAR)
