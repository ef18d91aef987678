// Programs with a bug each, for the checks and the debugger to find.
#include "harness.h"

static Buffer named(Buffer buffer, const char *name) {
    set_name(VK_OBJECT_TYPE_BUFFER, buffer.handle, name);
    return buffer;
}

static void dispatch(const char *file, const char *name, Buffer in, Buffer out, uint32_t groups) {
    USE(STORAGE(in), STORAGE(out));
    VkPipeline pipeline = pipeline_of(file, (VkComputePipelineCreateInfo){});
    set_name(VK_OBJECT_TYPE_PIPELINE, pipeline, name);
    vkCmdBindPipeline(commands, COMPUTE, pipeline);
    vkCmdDispatch(commands, groups, 1, 1);
}

static void scale(const char *name, Buffer in, Buffer out) { dispatch("scale.comp", name, in, out, 1); }

CASE(no_bug) {
    Buffer out = zeros(8);
    scale("scale", iota(8), out);
    finish();
    FOR(i, 8) EQUAL(out.words[i], 3 * i);
}

CASE(race_in_a_buffer) {
    dispatch("histogram.comp", "histogram", iota(16), named(zeros(8), "bins"), 2);
    finish();
}

CASE(race_in_shared_memory) {
    dispatch("reverse.comp", "reverse", iota(128), zeros(128), 1);
    finish();
}

CASE(stray_write) {
    scale("scale", iota(8), named(zeros(7), "too short"));
    finish();
}

CASE(stray_read_of_a_buffer_that_is_bound_twice) {
    Buffer both = named(iota(8), "both");
    dispatch("shift.comp", "shift", both, both, 1);
    finish();
}

static void store_through(VkDeviceAddress address) {
    set_layouts(0, NULL);
    SHADER("by_address.comp");
    PUSH(0, VkDeviceAddress, address);
    vkCmdDispatch(commands, 1, 1, 1);
}

CASE(stray_address) {
    store_through(address_of(named(zeros(7), "pointed at").handle));
    finish();
}

CASE(unwritten_memory) {
    Buffer fresh = named((Buffer){unbound_buffer(32)}, "fresh");
    OK(vkBindBufferMemory(device, fresh.handle, allocate(4096, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
    dispatch("histogram.comp", "histogram", fresh, zeros(8), 1);
    finish();
}

CASE(no_barrier_between_dispatches) {
    Buffer middle = named(zeros(8), "middle");
    scale("first", iota(8), middle);
    scale("second", middle, zeros(8));
    finish();
}

CASE(no_barrier_after_many_right_ones) {
    Buffer in = iota(8), middle = named(zeros(8), "middle");
    scale("scale", in, middle);
    FOR(i, 20) {
        barrier();
        vkCmdDispatch(commands, 1, 1, 1);
    }
    vkCmdCopyBuffer(commands, middle.handle, in.handle, 1, &(VkBufferCopy){0, 0, 32});
    finish();
}

CASE(no_barrier_between_submissions) {
    Buffer middle = named(zeros(8), "middle");
    vkCmdFillBuffer(commands, middle.handle, 0, 32, 1);
    submit(recorded(), NULL);
    scale("second", middle, zeros(8));
    finish();
}

CASE(no_barrier_before_the_counts) {
    Buffer counts = named(zeros(8), "counts");
    scale("first", zeros(8), counts);
    vkCmdDispatchIndirect(commands, counts.handle, 0);
    finish();
}

CASE(no_barrier_after_a_device_address) {
    Buffer middle = named(zeros(8), "middle");
    store_through(address_of(middle.handle));
    scale("second", middle, zeros(8));
    finish();
}

CASE(no_barrier_after_an_image) {
    VkImage image = IMAGE(2D, R32_UINT, {8, 1, 1});
    set_name(VK_OBJECT_TYPE_IMAGE, image, "canvas");
    USE(TEXTURE(STORAGE_IMAGE, VIEW(image, 2D, R32_UINT, WHOLE_IMAGE), NULL));
    SHADER("paint.comp");
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdCopyImageToBuffer(commands, image, GENERAL, zeros(8).handle, 1, &(VkBufferImageCopy){0, 0, 0, {COLOUR, 0, 0, 1}, {}, {8, 1, 1}});
    finish();
}

CASE(a_barrier_for_another_buffer) {
    Buffer in = iota(8), middle = named(zeros(8), "middle");
    VkPipelineStageFlags shader = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    scale("first", in, middle);
    vkCmdPipelineBarrier(commands, shader, shader, 0, 0, NULL, 1, INFO(BufferMemoryBarrier, BUFFER_MEMORY_BARRIER,
        NULL, VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_READ_BIT, 0, 0, in.handle, 0, VK_WHOLE_SIZE), 0, NULL);
    scale("second", middle, zeros(8));
    finish();
}

static void barrier_after_shaders(VkPipelineStageFlags later, VkAccessFlags access) {
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, later, 0, 1,
        INFO(MemoryBarrier, MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT, access), 0, NULL, 0, NULL);
}

CASE(a_barrier_for_another_stage) {
    Buffer middle = named(zeros(8), "middle");
    scale("first", iota(8), middle);
    barrier_after_shaders(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT);
    scale("second", middle, zeros(8));
    finish();
}

CASE(a_barrier_that_leaves_out_the_counts) {
    Buffer counts = named(zeros(8), "counts");
    scale("first", zeros(8), counts);
    barrier_after_shaders(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT);
    vkCmdDispatchIndirect(commands, counts.handle, 0);
    finish();
}

CASE(no_semaphore_between_queues) {
    Buffer middle = named(zeros(8), "middle");
    scale("first", iota(8), middle);
    submit(recorded(), NULL);
    // However long the first has had, nothing orders the two.
    while (__atomic_load_n(&middle.words[7], __ATOMIC_RELAXED) == 0) usleep(1000);
    usleep(20000);
    vkGetDeviceQueue(device, 0, 1, &queue);
    scale("second", middle, zeros(8));
    finish();
}

CASE(endless_loop) {
    dispatch("endless.comp", "endless", iota(8), zeros(8), 1);
    VkFence fence = CREATE(Fence, FENCE);
    VkCommandBuffer work = recorded();
    submit(work, fence);
    EQUAL(vkWaitForFences(device, 1, &fence, VK_TRUE, FOREVER), VK_ERROR_DEVICE_LOST);
    EQUAL(vkQueueSubmit(queue, 0, NULL, NULL), VK_ERROR_DEVICE_LOST);
    EQUAL(vkDeviceWaitIdle(device), VK_ERROR_DEVICE_LOST);
}
