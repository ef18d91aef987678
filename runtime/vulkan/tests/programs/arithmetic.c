// What the optional features let a shader do.
#include "harness.h"

CASE(narrow_storage_and_arithmetic) {
    struct Narrow { int8_t tiny; uint8_t pair[2]; int16_t small; uint16_t half; } rows[64];
    // 0x3c00 is 1 as a half, and each step adds 1/1024.
    FOR(i, 64) rows[i] = (struct Narrow){i - 32, {i, 250}, 1000 * i - 31000, 0x3c00 + i};
    Buffer x = buffer_of(sizeof rows, rows), steps = VALUES(uint16_t, 3, 9);
    USE(STORAGE(x), PART(UNIFORM_BUFFER, steps.handle, 0, 4));
    SHADER(GLSL(
        layout(local_size_x = 64) in;
        struct Narrow { int8_t tiny; u8vec2 pair; int16_t small; float16_t half_float; };
        layout(binding = 0, scalar) buffer Rows { Narrow rows[]; };
        layout(binding = 1) uniform Steps { int16_t factor; uint8_t more; };
        void main() {
            Narrow row = rows[ID];
            rows[ID] = Narrow(row.tiny * int8_t(5), row.pair.yx + more, row.small * factor, row.half_float * -4.0hf);
        }));
    run(1);
    FOR(i, 64) {
        struct Narrow found = ((struct Narrow *)x.data)[i];
        EQUAL(found.tiny, (int8_t)(rows[i].tiny * 5));
        ALL_EQUAL(found.pair, 3, i + 9);
        EQUAL(found.small, (int16_t)(rows[i].small * 3));
        EQUAL(found.half, 0xc400 + i);
    }
}

CASE(sub_group_operations) {
    enum { RESULTS = 16 };
    Buffer out = zeros(64 * RESULTS);
    USE(STORAGE(out));
    SHADER(GLSL(
        layout(local_size_x = 64) in; layout(binding = 0) buffer Out { uint y[][16]; };
        void main() {
            uint lane = gl_SubgroupInvocationID;
            uint odd_sum = 0;
            if (lane % 2 == 1) odd_sum = subgroupAdd(lane);
            y[gl_SubgroupID * gl_SubgroupSize + lane] = uint[](
                uint(subgroupElect()), uint(subgroupAny(lane == 3)) + 2 * uint(subgroupAllEqual(lane)), subgroupBallot(lane % 3 == 0).x,
                subgroupBroadcast(lane * 5, gl_NumWorkGroups.x), subgroupExclusiveAdd(lane), subgroupInclusiveXor(1u), odd_sum,
                subgroupShuffle(lane * 2, 7 - lane), subgroupShuffleXor(lane, 5), subgroupClusteredMax(lane, 4),
                subgroupQuadSwapVertical(lane), subgroupQuadBroadcast(lane, 1), gl_SubgroupLtMask.x,
                uint(subgroupAdd(uint64_t(lane) << 40) >> 40), uint(subgroupAdd(f16vec2(lane, 0.5)).y), uint(subgroupMul(uint8_t(3))));
        }),
        .stage.pNext = INFO(PipelineShaderStageRequiredSubgroupSizeCreateInfo, PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, NULL, 8));
    run(1);
    FOR(i, 64) {
        uint32_t lane = i % 8;
        ALL_EQUAL(out.words + RESULTS * i, lane == 0, 1, 0111, 5, lane * (lane - 1) / 2, (lane + 1) % 2, lane % 2 * 16,
            14 - 2 * lane, lane ^ 5, lane | 3, lane ^ 2, lane / 4 * 4 + 1, (1 << lane) - 1, 28, 4, 6561 % 256);
    }
}

CASE(integer_dot_products) {
    Buffer x = VALUES(uint32_t, 0x04fd02ff, 0x08070605, 0, 0, 0, 0, 0, 0);
    USE(STORAGE(x));
    // The numbers are those of SPIR-V's instructions and capabilities.
    SHADER(GLSL(
        spirv_instruction(capabilities = [6018, 6019], id = 4450) int signed_dot(int a, int b, spirv_literal int format);
        spirv_instruction(capabilities = [6018, 6019], id = 4451) uint unsigned_dot(uint a, uint b, spirv_literal int format);
        spirv_instruction(capabilities = [6017, 6019], id = 4452) int mixed_dot(i8vec4 a, u8vec4 b);
        spirv_instruction(capabilities = [6018, 6019], id = 4453) int saturating_dot(int a, int b, int sum, spirv_literal int format);
        spirv_instruction(capabilities = [6016, 6019], id = 4450) int wide_dot(i16vec2 a, i16vec2 b);
        layout(binding = 0) buffer Data { int a, b, y[6]; };
        void main() {
            y = int[](signed_dot(a, b, 0), int(unsigned_dot(a, b, 0)), mixed_dot(unpack8(b), unpack8(uint(a))),
                saturating_dot(a, b, 100, 0), saturating_dot(a, b, 0x7ffffff0, 0), wide_dot(unpack16(a), unpack16(b)));
        }));
    run(1);
    ALL_EQUAL(x.ints + 2, 18, 3090, 3090, 118, INT32_MAX, 0x04fd * 0x0807 + 0x02ff * 0x0605);
}

CASE(float_and_wide_atomics) {
    struct Totals { double wide; uint64_t count; float sum, most, least, of_group; };
    Buffer x = VALUES(struct Totals, {});
    USE(STORAGE(x));
    SHADER(GLSL(
        layout(local_size_x = 32) in;
        layout(binding = 0) buffer Totals { double wide; uint64_t count; float sum, most, least, of_group; };
        shared float partial = {};
        void main() {
            atomicAdd(wide, 0.125lf); atomicAdd(count, 1ul << 33); atomicAdd(sum, float(ID));
            atomicMax(most, ID * 0.5); atomicMin(least, ID * -0.5); atomicAdd(partial, 0.25);
            barrier();
            if (gl_LocalInvocationIndex == 0) atomicAdd(of_group, partial);
        }));
    run(4);
    EQUAL(((struct Totals *)x.data)->wide, 16);
    EQUAL(((struct Totals *)x.data)->count, 1ull << 40);
    ALL_EQUAL(x.floats + 4, 8128, 63.5, -63.5, 32);
}

CASE(shared_blocks_overlay_each_other) {
    Buffer out = zeros(4);
    USE(STORAGE(out));
    SHADER(GLSL(
        layout(local_size_x = 16) in; layout(binding = 0) buffer Out { uint y[]; };
        shared Bytes { uint8_t bytes[16]; }; shared Words { uint words[4]; };
        void main() { bytes[ID] = uint8_t(ID); barrier(); if (ID < 4) y[ID] = words[ID]; }));
    run(1);
    FOR(i, 4) EQUAL(out.words[i], 0x03020100 + 0x04040404 * i);
}

CASE(the_last_group_sums_under_the_memory_model) {
    Buffer x = zeros(10);
    USE(STORAGE(x));
    SHADER("last_group.comp");
    run(8);
    ALL_EQUAL(x.words, 8, 140);
}

CASE(subnormal_numbers_are_kept_or_flushed) {
#define HALVE(MODE, CAPABILITY) GLSL( \
    spirv_execution_mode(capabilities = [CAPABILITY], MODE, 32); \
    layout(binding = 0) buffer Data { float x; }; void main() { x *= 0.5; })
    FOR(flushes, 2) {
        Buffer x = VALUES(uint32_t, 0x00800000);
        USE(STORAGE(x));
        SHADER(flushes ? HALVE(4460, 4465) : HALVE(4459, 4464));
        run(1);
        EQUAL(x.words[0], flushes ? 0 : 0x00400000);
    }
}

CASE(the_limits_can_be_reached) {
    VkPhysicalDeviceProperties has;
    vkGetPhysicalDeviceProperties(physical, &has);
    uint32_t sizes[] = {has.limits.maxComputeWorkGroupInvocations, has.limits.maxComputeSharedMemorySize / 4};
    Buffer out = zeros(sizes[0]);
    USE(STORAGE(out));
    SHADER(GLSL(
        layout(local_size_x_id = 0) in; layout(constant_id = 1) const uint WORDS = 1;
        layout(binding = 0) buffer Out { uint y[]; }; shared uint tile[WORDS];
        void main() { tile[WORDS - 1 - ID] = ID; barrier(); y[ID] = tile[WORDS - gl_WorkGroupSize.x + ID]; }),
        .stage.pSpecializationInfo = &(VkSpecializationInfo){2, LIST(VkSpecializationMapEntry, {0, 0, 4}, {1, 4, 4}), 8, sizes});
    run(1);
    FOR(i, sizes[0]) EQUAL(out.words[i], sizes[0] - 1 - i);
}
