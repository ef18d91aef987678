// Pipelines, and the ways to record and dispatch them.
#include "harness.h"

CASE(specialisation) {
    Buffer out = zeros(16);
    struct { uint32_t size; VkBool32 flag; double ratio; int16_t small; } data = {6, VK_TRUE, 2.5, -3};
    VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 8}, {3, 16, 2}, {99, 0, 4}};
    USE(STORAGE(out));
    SHADER(GLSL(
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const bool FLAG = false; layout(constant_id = 2) const double RATIO = 0;
        layout(constant_id = 3) const int16_t SMALL = 0s; layout(constant_id = 4) const int LEFT_ALONE = 100;
        shared int tile[gl_WorkGroupSize.x * 2];
        layout(binding = 0) buffer Out { int y[]; };
        void main() {
            tile[2 * ID] = int(RATIO * 2) * int(ID);
            barrier();
            y[ID] = tile[tile.length() - 2 - 2 * ID] + (FLAG ? SMALL : 0) + LEFT_ALONE;
        }), .stage.pSpecializationInfo = &(VkSpecializationInfo){COUNT(entries), entries, sizeof data, &data});
    run(1);
    ALL_EQUAL(out.ints, 122, 117, 112, 107, 102, 97, 0);
}

CASE(every_required_sub_group_size) {
    VkPhysicalDeviceVulkan13Properties *has = INFO(PhysicalDeviceVulkan13Properties, PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES);
    vkGetPhysicalDeviceProperties2(physical, INFO(PhysicalDeviceProperties2, PHYSICAL_DEVICE_PROPERTIES_2, has));
    for (uint32_t size = has->minSubgroupSize; size <= has->maxSubgroupSize; size *= 2) {
        Buffer out = zeros(4 * 128);
        USE(STORAGE(out));
        SHADER(GLSL(
            layout(local_size_x = 128) in; layout(binding = 0) buffer Out { uvec4 y[]; };
            void main() {
                y[ID] = uvec4(gl_SubgroupSize, gl_NumSubgroups, subgroupAdd(ID), subgroupBallotBitCount(subgroupBallot(true)));
            }),
            .stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
            .stage.pNext = INFO(PipelineShaderStageRequiredSubgroupSizeCreateInfo, PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, NULL, size));
        run(1);
        FOR(i, 128) ALL_EQUAL(out.words + 4 * i, size, 128 / size, i / size * size * size + size * (size - 1) / 2, size);
    }
}

CASE(each_entry_point_of_a_module) {
    Buffer out = zeros(1);
    FOR(i, 2) {
        USE(STORAGE(out));
        SHADER("two_entries.spvasm", .stage.pName = i ? "second" : "first");
        run(1);
        EQUAL(out.words[0], i ? 22 : 11);
    }
}

CASE(a_cache_is_saved_and_loaded) {
    VkPhysicalDeviceProperties has;
    vkGetPhysicalDeviceProperties(physical, &has);
    VkPipelineCache cache = CREATE(PipelineCache, PIPELINE_CACHE);
    size_t size;
    OK(vkGetPipelineCacheData(device, cache, &size, NULL));
    VkPipelineCacheHeaderVersionOne *saved = malloc(size);
    OK(vkGetPipelineCacheData(device, cache, &size, saved));
    EQUAL(saved->headerSize, 32);
    EQUAL(saved->vendorID, has.vendorID);
    EXPECT(!memcmp(saved->pipelineCacheUUID, has.pipelineCacheUUID, VK_UUID_SIZE));
    EQUAL(vkGetPipelineCacheData(device, cache, &(size_t){8}, saved), VK_INCOMPLETE);
    OK(vkMergePipelineCaches(device, cache, 1, LIST(VkPipelineCache, CREATE(PipelineCache, PIPELINE_CACHE, NULL, 0, size, saved))));

    Buffer x = iota(4);
    USE(STORAGE(x));
    VkPipeline pipeline;
    VkPipelineCreationFeedback feedback[2] = {};
    OK(try_pipeline(compile(DOUBLE_AND_ADD), (VkComputePipelineCreateInfo){
        .pNext = INFO(PipelineCreationFeedbackCreateInfo, PIPELINE_CREATION_FEEDBACK_CREATE_INFO, NULL, feedback, 1, feedback + 1)}, cache, &pipeline));
    EXPECT(feedback[0].flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT);
    vkCmdBindPipeline(commands, COMPUTE, own(vkDestroyPipeline, pipeline));
    PUSH(0, uint32_t, 1);
    run(1);
    ALL_EQUAL(x.words, 1, 3, 5, 7);
}

// Each invocation adds its place in the dispatch to a cell of an 8 by 4 by 4 grid.
#define MARK_GRID GLSL( \
    layout(local_size_x = 2) in; layout(binding = 0) buffer Out { uint y[4][4][8]; }; \
    void main() { \
        uvec3 at = gl_GlobalInvocationID; \
        y[at.z][at.y][at.x] += 1000 * gl_NumWorkGroups.x + 100 * gl_WorkGroupID.z + 10 * gl_WorkGroupID.y + gl_WorkGroupID.x; \
    })

static void expect_marks(Buffer grid, const uint32_t *first, const uint32_t *count) {
    FOR(i, 128) {
        uint32_t group[] = {i % 8 / 2, i / 8 % 4, i / 32};
        bool has_run = true;
        FOR(axis, 3) has_run &= group[axis] - first[axis] < count[axis];
        EQUAL(grid.words[i], has_run ? 1000 * count[0] + 100 * group[2] + 10 * group[1] + group[0] : 0);
    }
}

CASE(a_dispatch_with_a_base) {
    Buffer grid = zeros(128);
    USE(STORAGE(grid));
    SHADER(MARK_GRID, .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT);
    vkCmdDispatchBase(commands, 1, 2, 3, 3, 2, 1);
    finish();
    expect_marks(grid, LIST(uint32_t, 1, 2, 3), LIST(uint32_t, 3, 2, 1));
}

CASE(an_indirect_dispatch_reads_its_counts_when_it_runs) {
    Buffer grid = zeros(128), counts = zeros(8);
    USE(STORAGE(counts));
    SHADER(GLSL(layout(binding = 0) buffer Out { uint y[8]; }; void main() { y = uint[](9, 3, 2, 4, 4, 0, 4, 9); }));
    vkCmdDispatch(commands, 1, 1, 1);
    barrier();
    USE(STORAGE(grid));
    SHADER(MARK_GRID);
    vkCmdDispatchIndirect(commands, counts.handle, 4);
    vkCmdDispatchIndirect(commands, counts.handle, 16);
    run(0);
    expect_marks(grid, LIST(uint32_t, 0, 0, 0), LIST(uint32_t, 3, 2, 4));
}

CASE(secondary_buffers_and_repeated_submission) {
    Buffer x = iota(4);
    VkCommandBuffer primary = commands, secondaries[2];
    FOR(i, 2) {
        commands = secondaries[i] = begin(command_pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
        USE(STORAGE(x));
        SHADER(DOUBLE_AND_ADD);
        PUSH(0, uint32_t, i);
        vkCmdDispatch(commands, 1, 1, 1);
        barrier();
        OK(vkEndCommandBuffer(commands));
    }
    commands = primary;
    vkCmdExecuteCommands(commands, 3, LIST(VkCommandBuffer, secondaries[1], secondaries[0], secondaries[1]));
    recorded();
    FOR(i, 2) submit(primary, NULL);
    finish();
    FOR(i, 4) EQUAL(x.words[i], i * 64 + 055);
}

CASE(a_reset_forgets_what_was_recorded) {
    Buffer x = zeros(3);
    VkCommandBufferBeginInfo *again = INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO);
    vkCmdFillBuffer(commands, x.handle, 0, 4, 1);
    OK(vkResetCommandBuffer(commands, 0));
    OK(vkBeginCommandBuffer(commands, again));
    vkCmdFillBuffer(commands, x.handle, 4, 4, 2);
    OK(vkResetCommandPool(device, command_pool, 0));
    vkTrimCommandPool(device, command_pool, 0);
    OK(vkBeginCommandBuffer(commands, again));
    VkDebugUtilsLabelEXT *label = INFO(DebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, NULL, "fill");
    FUNCTION(vkQueueInsertDebugUtilsLabelEXT)(queue, label);
    FUNCTION(vkCmdBeginDebugUtilsLabelEXT)(commands, label);
    vkCmdFillBuffer(commands, x.handle, 8, 4, 3);
    FUNCTION(vkCmdEndDebugUtilsLabelEXT)(commands);
    finish();
    ALL_EQUAL(x.words, 0, 0, 3);
}
