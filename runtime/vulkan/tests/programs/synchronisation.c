// Fences, events, semaphores, several queues, and timestamps.
#include "harness.h"

#include <pthread.h>

#define ALL_STAGES VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT
#define AT(semaphore, value) INFO(SemaphoreSubmitInfo, SEMAPHORE_SUBMIT_INFO, NULL, semaphore, value, ALL_STAGES)

static void record_step(Buffer x, uint32_t more) {
    USE(STORAGE(x));
    SHADER(DOUBLE_AND_ADD);
    PUSH(0, uint32_t, more);
    vkCmdDispatch(commands, 1, 1, 1);
}

static VkCommandBuffer step(Buffer x, uint32_t more) {
    record_step(x, more);
    return recorded();
}

static void submit_between(VkQueue to, VkSemaphoreSubmitInfo *wait, VkCommandBuffer work, VkSemaphoreSubmitInfo *signal, VkFence fence) {
    OK(vkQueueSubmit2(to, 1, INFO(SubmitInfo2, SUBMIT_INFO_2, NULL, 0, wait != NULL, wait,
        work != NULL, INFO(CommandBufferSubmitInfo, COMMAND_BUFFER_SUBMIT_INFO, NULL, work), signal != NULL, signal), fence));
}

static VkSemaphore timeline(uint64_t value) {
    return CREATE(Semaphore, SEMAPHORE, INFO(SemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO, NULL, VK_SEMAPHORE_TYPE_TIMELINE, value));
}

static void signal_from_host(VkSemaphore semaphore, uint64_t value) {
    OK(vkSignalSemaphore(device, INFO(SemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO, NULL, semaphore, value)));
}

static VkResult wait_for(VkSemaphore semaphore, uint64_t value, uint64_t timeout) {
    return vkWaitSemaphores(device, INFO(SemaphoreWaitInfo, SEMAPHORE_WAIT_INFO, NULL, 0, 1, &semaphore, &value), timeout);
}

static VkQueue queue_of(uint32_t family, uint32_t index) {
    VkQueue found;
    vkGetDeviceQueue2(device, INFO(DeviceQueueInfo2, DEVICE_QUEUE_INFO_2, NULL, 0, family, index), &found);
    return found;
}

CASE(fences) {
    Buffer x = iota(4);
    VkSemaphore gate = timeline(0);
    VkFence fences[] = {CREATE(Fence, FENCE), CREATE(Fence, FENCE, .flags = VK_FENCE_CREATE_SIGNALED_BIT)};
    submit_between(queue, AT(gate, 1), step(x, 1), NULL, fences[0]);
    EQUAL(vkGetFenceStatus(device, fences[0]), VK_NOT_READY);
    EQUAL(vkWaitForFences(device, 2, fences, VK_TRUE, 1000000), VK_TIMEOUT);
    OK(vkWaitForFences(device, 2, fences, VK_FALSE, FOREVER));
    ALL_EQUAL(x.words, 0, 1, 2, 3);
    signal_from_host(gate, 1);
    OK(vkWaitForFences(device, 2, fences, VK_TRUE, FOREVER - 1));
    ALL_EQUAL(x.words, 1, 3, 5, 7);
    OK(vkResetFences(device, 2, fences));
    EQUAL(vkGetFenceStatus(device, fences[1]), VK_NOT_READY);
    OK(vkQueueSubmit(queue, 0, NULL, fences[1]));
    OK(vkWaitForFences(device, 1, fences + 1, VK_TRUE, FOREVER));
}

CASE(events_order_dispatches) {
    Buffer x = iota(4);
    VkEvent events[] = {CREATE(Event, EVENT), CREATE(Event, EVENT), CREATE(Event, EVENT)};
    VkPipelineStageFlags shader = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    VkAccessFlags write = VK_ACCESS_SHADER_WRITE_BIT, both = write | VK_ACCESS_SHADER_READ_BIT;
    VkDependencyInfo *dependency = INFO(DependencyInfo, DEPENDENCY_INFO, .memoryBarrierCount = 1,
        .pMemoryBarriers = INFO(MemoryBarrier2, MEMORY_BARRIER_2, NULL, shader, write, shader, both));
    OK(vkSetEvent(device, events[2]));
    vkCmdWaitEvents(commands, 1, events + 2, VK_PIPELINE_STAGE_HOST_BIT, shader, 0, NULL, 0, NULL, 0, NULL);
    record_step(x, 1);
    vkCmdSetEvent(commands, events[0], shader);
    vkCmdWaitEvents(commands, 1, events, shader, shader, 1, INFO(MemoryBarrier, MEMORY_BARRIER, NULL, write, both), 0, NULL, 0, NULL);
    record_step(x, 0);
    vkCmdSetEvent2(commands, events[1], dependency);
    vkCmdWaitEvents2(commands, 1, events + 1, dependency);
    record_step(x, 1);
    vkCmdResetEvent2(commands, events[1], ALL_STAGES);
    finish();
    FOR(i, 4) EQUAL(x.words[i], 8 * i + 5);
    EQUAL(vkGetEventStatus(device, events[0]), VK_EVENT_SET);
    EQUAL(vkGetEventStatus(device, events[1]), VK_EVENT_RESET);
    OK(vkResetEvent(device, events[0]));
    EQUAL(vkGetEventStatus(device, events[0]), VK_EVENT_RESET);
}

CASE(barriers_of_single_buffers) {
    Buffer x = zeros(4), out = zeros(4);
    vkCmdFillBuffer(commands, x.handle, 0, 16, 3);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, NULL, 1,
        INFO(BufferMemoryBarrier, BUFFER_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
            VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT, 0, 0, x.handle, 0, VK_WHOLE_SIZE), 0, NULL);
    record_step(x, 1);
    vkCmdPipelineBarrier2(commands, INFO(DependencyInfo, DEPENDENCY_INFO, .bufferMemoryBarrierCount = 1,
        .pBufferMemoryBarriers = INFO(BufferMemoryBarrier2, BUFFER_MEMORY_BARRIER_2, NULL,
            VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT, VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT,
            VK_PIPELINE_STAGE_2_COPY_BIT, VK_ACCESS_2_TRANSFER_READ_BIT, 0, 0, x.handle, 0, 16)));
    vkCmdCopyBuffer(commands, x.handle, out.handle, 1, &(VkBufferCopy){0, 0, 16});
    // A write after a read only has to wait.
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
    vkCmdFillBuffer(commands, x.handle, 0, 16, 0);
    finish();
    ALL_EQUAL(out.words, 7, 7, 7, 7);
}

CASE(a_chain_of_barriers) {
    Buffer x = iota(4);
    VkPipelineStageFlags shader = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, link = VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkAccessFlags write = VK_ACCESS_SHADER_WRITE_BIT, both = write | VK_ACCESS_SHADER_READ_BIT;
    record_step(x, 1);
    vkCmdPipelineBarrier(commands, shader, link, 0, 1, INFO(MemoryBarrier, MEMORY_BARRIER, NULL, write, 0), 0, NULL, 0, NULL);
    vkCmdPipelineBarrier(commands, link, shader, 0, 1, INFO(MemoryBarrier, MEMORY_BARRIER, NULL, 0, both), 0, NULL, 0, NULL);
    run(1);
    FOR(i, 4) EQUAL(x.words[i], 4 * i + 3);
}

CASE(a_fence_orders_two_queues) {
    Buffer x = iota(4);
    VkFence fence = CREATE(Fence, FENCE);
    submit_between(queue_of(0, 1), NULL, step(x, 1), NULL, fence);
    while (vkGetFenceStatus(device, fence) == VK_NOT_READY) usleep(1000);
    record_step(x, 0);
    finish();
    FOR(i, 4) EQUAL(x.words[i], 4 * i + 2);
}

CASE(a_binary_semaphore_is_used_again) {
    Buffer x = iota(4);
    VkSemaphore semaphore = CREATE(Semaphore, SEMAPHORE);
    FOR(i, 3) OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO, NULL, i > 0, &semaphore,
        LIST(VkPipelineStageFlags, ALL_STAGES), 1, LIST(VkCommandBuffer, step(x, i != 1)), i < 2, &semaphore), NULL));
    finish();
    FOR(i, 4) EQUAL(x.words[i], 8 * i + 5);
}

CASE(the_host_waits_for_any_timeline) {
    VkSemaphore both[] = {timeline(5), timeline(1ull << 40)};
    VkSemaphoreWaitInfo *info = INFO(SemaphoreWaitInfo, SEMAPHORE_WAIT_INFO, NULL, 0, 2, both, LIST(uint64_t, 6, 1ull << 39));
    EQUAL(vkWaitSemaphores(device, info, 0), VK_TIMEOUT);
    info->flags = VK_SEMAPHORE_WAIT_ANY_BIT;
    OK(vkWaitSemaphores(device, info, 0));
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO,
        INFO(TimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, LIST(uint64_t, 7), 1, LIST(uint64_t, 9)),
        1, both + 1, LIST(VkPipelineStageFlags, ALL_STAGES), 0, NULL, 1, both), NULL));
    OK(wait_for(both[0], 9, FOREVER));
    uint64_t value;
    OK(vkGetSemaphoreCounterValue(device, both[0], &value));
    EQUAL(value, 9);
}

CASE(two_queues_wait_before_the_signal) {
    Buffer x = iota(4);
    VkSemaphore turn = timeline(0);
    VkQueue other = queue_of(0, 1);
    submit_between(other, AT(turn, 2), step(x, 0), AT(turn, 3), NULL);
    submit_between(queue, AT(turn, 1), step(x, 1), AT(turn, 2), NULL);
    submit_between(queue, AT(turn, 3), step(x, 1), AT(turn, 4), NULL);
    EQUAL(wait_for(turn, 2, 1000000), VK_TIMEOUT);
    signal_from_host(turn, 1);
    OK(wait_for(turn, 4, FOREVER));
    FOR(i, 4) EQUAL(x.words[i], 8 * i + 5);
}

CASE(the_transfer_queue_feeds_a_shader) {
    Buffer x = zeros(4);
    VkSemaphore uploaded = CREATE(Semaphore, SEMAPHORE);
    VkCommandBuffer upload = begin(CREATE(CommandPool, COMMAND_POOL, .queueFamilyIndex = 1), VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkDependencyInfo *handover = INFO(DependencyInfo, DEPENDENCY_INFO, .bufferMemoryBarrierCount = 1,
        .pBufferMemoryBarriers = INFO(BufferMemoryBarrier2, BUFFER_MEMORY_BARRIER_2, NULL, ALL_STAGES, VK_ACCESS_2_MEMORY_WRITE_BIT,
            ALL_STAGES, VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT, 1, 0, x.handle, 0, 16));
    vkCmdCopyBuffer(upload, iota(4).handle, x.handle, 1, &(VkBufferCopy){0, 0, 16});
    vkCmdPipelineBarrier2(upload, handover);
    OK(vkEndCommandBuffer(upload));
    submit_between(queue_of(1, 0), NULL, upload, AT(uploaded, 0), NULL);
    vkCmdPipelineBarrier2(commands, handover);
    submit_between(queue, AT(uploaded, 0), step(x, 1), NULL, NULL);
    OK(vkDeviceWaitIdle(device));
    ALL_EQUAL(x.words, 1, 3, 5, 7);
}

static VkCommandBuffer work_of_thread[4];

static void *submit_often(void *index) {
    VkQueue own_queue = queue_of(0, (size_t)index);
    FOR(i, 10) {
        submit_between(own_queue, NULL, work_of_thread[(size_t)index], NULL, NULL);
        OK(vkQueueWaitIdle(own_queue));
    }
    return NULL;
}

CASE(a_thread_for_each_queue) {
    Buffer x[4];
    pthread_t threads[4];
    FOR(i, 4) work_of_thread[i] = step(x[i] = zeros(4), i);
    FOR(i, 4) pthread_create(&threads[i], NULL, submit_often, (void *)(size_t)i);
    FOR(i, 4) pthread_join(threads[i], NULL);
    FOR(i, 4) EQUAL(x[i].words[3], 1023 * i);
}

CASE(timestamps) {
    Buffer copied = iota(6);
    VkQueryPool pool = CREATE(QueryPool, QUERY_POOL, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 3);
    VkQueryResultFlags wide = VK_QUERY_RESULT_64_BIT, flagged = VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;
    vkCmdResetQueryPool(commands, pool, 0, 3);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    record_step(iota(4), 1);
    vkCmdWriteTimestamp2(commands, ALL_STAGES, pool, 1);
    vkCmdCopyQueryPoolResults(commands, pool, 0, 2, copied.handle, 8, 8, wide | VK_QUERY_RESULT_WAIT_BIT);
    finish();
    uint64_t times[3][2] = {[2] = {77, 77}};
    EQUAL(vkGetQueryPoolResults(device, pool, 0, 3, sizeof times, times, 16, wide | flagged), VK_NOT_READY);
    EXPECT(times[0][0] < times[1][0] && times[0][1] && times[1][1]);
    ALL_EQUAL(times[2], 77, 0);
    FOR(i, 2) EXPECT(((uint64_t *)copied.data)[i + 1] == times[i][0]);
    vkResetQueryPool(device, pool, 1, 1);
    uint32_t narrow[2] = {77, 77};
    EQUAL(vkGetQueryPoolResults(device, pool, 1, 1, sizeof narrow, narrow, 8, flagged), VK_NOT_READY);
    ALL_EQUAL(narrow, 77, 0);
}
