// What must give an error code and a message. These run without the validation layer.
#include "harness.h"

#include <sys/resource.h>

static VkResult pipeline_from(Spirv code, const char *entry) {
    VkPipeline made = NULL;
    VkResult result = try_pipeline(code, (VkComputePipelineCreateInfo){.stage.pName = entry}, NULL, &made);
    EXPECT((made != NULL) == (result == VK_SUCCESS));
    vkDestroyPipeline(device, made, NULL);
    return result;
}

CASE(not_spirv) {
    set_layouts(0, NULL);
    EXPECT(pipeline_from((Spirv){(uint32_t *)"#version 450\nvoid main() {}\n", 28}, "main") < 0);
    EXPECT(pipeline_from((Spirv){LIST(uint32_t, 0), 0}, "main") < 0);
}

CASE(no_such_entry_point) {
    USE(STORAGE(iota(4)));
    EXPECT(pipeline_from(compile(DOUBLE_AND_ADD), "mane") < 0);
}

CASE(damaged_modules) {
    USE(STORAGE(iota(4)));
    Spirv good = compile(DOUBLE_AND_ADD);
    size_t words = good.size / 4, refused = 0;
    for (size_t kept = 1; kept < words; kept += 7) EXPECT(pipeline_from((Spirv){good.words, 4 * kept}, "main") < 0);
    // A changed word may leave a valid module.
    FOR(at, words) {
        uint32_t old = good.words[at];
        good.words[at] = LIST(uint32_t, 0, UINT32_MAX, old + 1, old ^ 0x10000)[rand() % 4];
        refused += pipeline_from(good, "main") < 0;
        good.words[at] = old;
    }
    EXPECT(refused > 50);
    OK(pipeline_from(good, "main"));
}

CASE(too_much_shared_memory) {
    USE(STORAGE(iota(4)));
    EXPECT(pipeline_from(compile(GLSL(
        layout(binding = 0) buffer B { uint x[]; }; shared uint tile[1 << 24];
        void main() { tile[x[0]] = 1; barrier(); x[1] = tile[x[2]]; })), "main") < 0);
}

static VkResult try_allocation(VkDeviceSize size, uint32_t type, VkDeviceMemory *out) {
    return vkAllocateMemory(device, INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, NULL, size, type), NULL, out);
}

static void exhaust_memory(void) {
    static VkDeviceMemory blocks[1 << 14];
    size_t count = 0;
    VkResult result = VK_SUCCESS;
    while (count < COUNT(blocks) && (result = try_allocation(1 << 30, 0, &blocks[count])) == VK_SUCCESS) count++;
    EQUAL(result, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    FOR(i, count) vkFreeMemory(device, blocks[i], NULL);
    Buffer x = iota(4);
    USE(STORAGE(x));
    SHADER(DOUBLE_AND_ADD);
    PUSH(0, uint32_t, 1);
    run(1);
    ALL_EQUAL(x.words, 1, 3, 5, 7);
}

CASE(exhausted_heap) {
    VkDeviceMemory memory;
    FOR(i, 3) EQUAL(try_allocation(LIST(uint64_t, 1ull << 46, 1ull << 63, UINT64_MAX)[i], 0, &memory), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    exhaust_memory();
}

CASE(exhausted_address_space) {
    size_t pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    EQUAL(fscanf(sizes, "%zu", &pages), 1);
    rlim_t most = pages * getpagesize() + (3ull << 29);
    EQUAL(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}), 0);
    exhaust_memory();
}

CASE(no_such_memory_type) {
    EXPECT(try_allocation(64, 31, &(VkDeviceMemory){0}) < 0);
}

CASE(an_image_that_is_too_large) {
    EXPECT(vkCreateImage(device, INFO(ImageCreateInfo, IMAGE_CREATE_INFO, NULL, 0, VK_IMAGE_TYPE_3D, VK_FORMAT_R32_UINT,
        {UINT32_MAX, UINT32_MAX, UINT32_MAX}, 1, 1, 1), NULL, &(VkImage){0}) < 0);
}

CASE(a_copy_past_the_end) {
    vkCmdCopyBuffer(commands, iota(4).handle, iota(4).handle, 1, &(VkBufferCopy){0, 8, 16});
    EXPECT(vkEndCommandBuffer(commands) < 0);
    EXPECT(vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), NULL) < 0);
}

static void expect_failed_dispatch(void) {
    vkCmdDispatch(commands, 1, 1, 1);
    VkResult result = vkEndCommandBuffer(commands);
    result = result ?: vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), NULL);
    EXPECT((result ?: vkQueueWaitIdle(queue)) < 0);
}

CASE(no_set_is_bound) {
    set_layouts(1, LIST(VkDescriptorSetLayout, SET_LAYOUT(NULL, 0, BINDING(0, STORAGE_BUFFER, 1))));
    SHADER(DOUBLE_AND_ADD);
    expect_failed_dispatch();
}

CASE(a_descriptor_of_another_kind) {
    USE(TEXTURE(SAMPLER, NULL, CREATE(Sampler, SAMPLER)));
    SHADER(DOUBLE_AND_ADD);
    expect_failed_dispatch();
}

CASE(a_missing_feature) {
    // The loader has its own say.
    FUNCTION(vkDestroyDebugUtilsMessengerEXT)(instance, messenger, NULL);
    messenger = NULL;
    VkDeviceCreateInfo *info = INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, NULL, 0, 1,
        INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, NULL, 0, 0, 1, LIST(float, 1)),
        .pEnabledFeatures = &(VkPhysicalDeviceFeatures){.geometryShader = VK_TRUE});
    EQUAL(vkCreateDevice(physical, info, NULL, &(VkDevice){0}), VK_ERROR_FEATURE_NOT_PRESENT);
}

CASE(no_device) {
    PFN_vkDeviceWaitIdle wait = (PFN_vkDeviceWaitIdle)vkGetDeviceProcAddr(device, "vkDeviceWaitIdle");
    EXPECT(wait(NULL) < 0);
}

CASE(a_null_sampler) {
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_SAMPLER, 1, VK_SHADER_STAGE_COMPUTE_BIT, &(VkSampler){NULL}};
    VkDescriptorSetLayoutCreateInfo *info = INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 1, &binding);
    EXPECT(vkCreateDescriptorSetLayout(device, info, NULL, &(VkDescriptorSetLayout){0}) < 0);
}

CASE(drawing) {
    VkPipeline made = (VkPipeline)1;
    EXPECT(vkCreateGraphicsPipelines(device, NULL, 1, INFO(GraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO), NULL, &made) < 0);
    EXPECT(made == NULL);
    vkCmdDraw(commands, 3, 1, 0, 0);
    EXPECT(vkEndCommandBuffer(commands) < 0);
}
