// What the test programs share. Each opens a device, and runs the cases that its arguments name, or
// all of them. A failed expectation or a message of the validation layer goes to standard error.
#pragma once

#define _GNU_SOURCE
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
// In a case this is being recorded, until `finish` runs it and begins it again.
static VkCommandBuffer commands;
static VkCommandPool command_pool;
static VkDescriptorPool descriptor_pool;
// That of the latest `use`.
static VkPipelineLayout layout;
static const char *current_case = "set-up";
static int failures;

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define FOR(index, end) for (uint32_t index = 0; index < (end); index++)
#define LIST(Type, ...) ((Type[]){__VA_ARGS__})
#define INFO(Type, TAG, ...) (&(Vk##Type){.sType = VK_STRUCTURE_TYPE_##TAG, __VA_ARGS__})
#define FUNCTION(name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))
#define FOREVER UINT64_MAX
#define COMPUTE VK_PIPELINE_BIND_POINT_COMPUTE
#define GENERAL VK_IMAGE_LAYOUT_GENERAL

// ---- Expectations

static void expect_near(double found, double wanted, double slack, const char *what, int line) {
    // The first few failures of a loop say enough.
    if (!(fabs(found - wanted) <= slack) && failures++ < 8)
        fprintf(stderr, "%s:%d: %s is %.9g, not %.9g\n", current_case, line, what, found, wanted);
}
#define NEAR(found, wanted, slack) expect_near(found, wanted, slack, #found, __LINE__)
#define EQUAL(found, wanted) expect_near(found, wanted, 0, #found, __LINE__)
#define EXPECT(condition) expect_near(!!(condition), 1, 0, #condition, __LINE__)
#define OK(call) expect_near(call, VK_SUCCESS, 0, #call, __LINE__)
#define ALL_EQUAL(array, ...) \
    FOR(at, COUNT(LIST(double, __VA_ARGS__))) NEAR((array)[at], LIST(double, __VA_ARGS__)[at], 1e-4)

// ---- Objects, which are destroyed when their case ends

typedef void (*Destroy)(VkDevice, void *, const VkAllocationCallbacks *);
static struct { Destroy destroy; void *handle; } owned[4096];
static int owned_count;

static void *own(void *destroy, void *handle) {
    owned[owned_count].destroy = destroy;
    return owned[owned_count++].handle = handle;
}

static void destroy_owned(void) {
    for (; owned_count > 0; owned_count--) owned[owned_count - 1].destroy(device, owned[owned_count - 1].handle, NULL);
}

#define CREATE(Type, TAG, ...) ({ \
    Vk##Type made; \
    OK(vkCreate##Type(device, INFO(Type##CreateInfo, TAG##_CREATE_INFO, __VA_ARGS__), NULL, &made)); \
    (Vk##Type)own(vkDestroy##Type, made); })

static void set_name(VkObjectType type, void *handle, const char *name) {
    OK(FUNCTION(vkSetDebugUtilsObjectNameEXT)(device,
        INFO(DebugUtilsObjectNameInfoEXT, DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type, (uint64_t)handle, name)));
}

// ---- Commands

static VkCommandBuffer begin(VkCommandPool pool, VkCommandBufferLevel level) {
    VkCommandBuffer made;
    OK(vkAllocateCommandBuffers(
        device, INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool, level, 1), &made));
    OK(vkBeginCommandBuffer(made, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
        .pInheritanceInfo = INFO(CommandBufferInheritanceInfo, COMMAND_BUFFER_INHERITANCE_INFO))));
    return made;
}

// Orders all that came before with all that follows, the host's reads included.
static void barrier(void) {
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkAccessFlags write = VK_ACCESS_MEMORY_WRITE_BIT;
    vkCmdPipelineBarrier(commands, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
        INFO(MemoryBarrier, MEMORY_BARRIER, NULL, write, write | VK_ACCESS_MEMORY_READ_BIT), 0, NULL, 0, NULL);
}

// Ends the recording, gives it, and begins another.
static VkCommandBuffer recorded(void) {
    VkCommandBuffer ended = commands;
    OK(vkEndCommandBuffer(ended));
    commands = begin(command_pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    return ended;
}

static void submit(VkCommandBuffer ended, VkFence fence) {
    OK(vkQueueSubmit(queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &ended), fence));
}

static void finish(void) {
    barrier();
    submit(recorded(), NULL);
    OK(vkQueueWaitIdle(queue));
}

static void run(uint32_t groups) {
    vkCmdDispatch(commands, groups, 1, 1);
    finish();
}

// ---- Memory, buffers and images

static VkDeviceMemory allocate(VkDeviceSize size, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties has;
    vkGetPhysicalDeviceMemoryProperties(physical, &has);
    uint32_t type = 0;
    while ((has.memoryTypes[type].propertyFlags & wanted) != wanted) type++;
    VkDeviceMemory memory;
    OK(vkAllocateMemory(device, INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
        INFO(MemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT),
        size, type), NULL, &memory));
    return own(vkFreeMemory, memory);
}
#define MAPPABLE (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

typedef struct {
    VkBuffer handle;
    union { void *data; uint8_t *bytes; uint32_t *words; int32_t *ints; float *floats; };
} Buffer;

static VkBuffer unbound_buffer(VkDeviceSize size) {
    // The low six bits are the transfers, the texel buffers, and the uniform and storage buffers.
    return CREATE(Buffer, BUFFER, .size = size,
        .usage = 0x3f | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
}

// Mapped, and holding `bytes`, or zeros.
static Buffer buffer_of(size_t size, const void *bytes) {
    Buffer made = {unbound_buffer(size)};
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, made.handle, &needs);
    VkDeviceMemory memory = allocate(needs.size, MAPPABLE);
    OK(vkBindBufferMemory(device, made.handle, memory, 0));
    OK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &made.data));
    bytes ? memcpy(made.data, bytes, size) : memset(made.data, 0, size);
    return made;
}
#define VALUES(Type, ...) buffer_of(sizeof LIST(Type, __VA_ARGS__), LIST(Type, __VA_ARGS__))

static Buffer zeros(size_t words) { return buffer_of(4 * words, NULL); }

static Buffer iota(size_t words) {
    Buffer made = zeros(words);
    FOR(i, words) made.words[i] = i;
    return made;
}

static VkDeviceAddress address_of(VkBuffer buffer) {
    return vkGetBufferDeviceAddress(device, INFO(BufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer));
}

#define COLOUR VK_IMAGE_ASPECT_COLOR_BIT
#define WHOLE_IMAGE {COLOUR, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS}

static VkImageAspectFlags aspect_of(VkFormat format) {
    return format == VK_FORMAT_D16_UNORM || format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : COLOUR;
}

// In the general layout, with every usage that its format allows. Counts that are left out are 1.
static VkImage image_of(VkImageCreateInfo info) {
    VkFormatProperties can;
    vkGetPhysicalDeviceFormatProperties(physical, info.format, &can);
    info.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO;
    info.samples = VK_SAMPLE_COUNT_1_BIT;
    info.mipLevels += !info.mipLevels;
    info.arrayLayers += !info.arrayLayers;
    info.usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT;
    if (can.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    VkImage image;
    OK(vkCreateImage(device, &info, NULL, &image));
    own(vkDestroyImage, image);
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    OK(vkBindImageMemory(device, image, allocate(needs.size, info.tiling == VK_IMAGE_TILING_LINEAR ? MAPPABLE : 0), 0));
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
        INFO(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER, .image = image, .newLayout = GENERAL,
            .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
            .subresourceRange = {aspect_of(info.format), 0, info.mipLevels, 0, VK_REMAINING_ARRAY_LAYERS}));
    return image;
}
#define IMAGE(TYPE, FORMAT, ...) \
    image_of((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_##TYPE, .format = VK_FORMAT_##FORMAT, .extent = __VA_ARGS__})
#define VIEW(of, TYPE, FORMAT, ...) CREATE(ImageView, IMAGE_VIEW, .image = of, \
    .viewType = VK_IMAGE_VIEW_TYPE_##TYPE, .format = VK_FORMAT_##FORMAT, .subresourceRange = __VA_ARGS__)

// ---- Shaders and descriptors

// A shader's text. It is on one line, so tests that need lines have a file in ../shaders.
#define GLSL(...) #__VA_ARGS__

typedef struct { uint32_t *words; size_t size; } Spirv;

// `source` is GLSL or a file's name. `compile_shader.sh` keeps each result in the current folder.
static Spirv compile(const char *source) {
    setenv("SHADER", source, 1);
    FILE *output = popen("sh \"$TESTS/compile_shader.sh\"", "r");
    Spirv module = {malloc(1 << 20)};
    module.size = fread(module.words, 1, 1 << 20, output);
    if (pclose(output)) exit(1);
    return module;
}

static VkResult try_pipeline(Spirv code, VkComputePipelineCreateInfo info, VkPipelineCache cache, VkPipeline *out) {
    info.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO;
    info.layout = layout;
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.pName = info.stage.pName ?: "main";
    VkResult result = vkCreateShaderModule(device,
        INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = code.size, .pCode = code.words), NULL, &info.stage.module);
    if (result != VK_SUCCESS) return result;
    result = vkCreateComputePipelines(device, cache, 1, &info, NULL, out);
    vkDestroyShaderModule(device, info.stage.module, NULL);
    return result;
}

static VkPipeline pipeline_of(const char *source, VkComputePipelineCreateInfo info) {
    VkPipeline made;
    VkResult result = try_pipeline(compile(source), info, NULL, &made);
    OK(result);
    if (result != VK_SUCCESS) exit(1);
    return own(vkDestroyPipeline, made);
}
// Makes a pipeline for the current layout, and binds it.
#define SHADER(source, ...) vkCmdBindPipeline(commands, COMPUTE, pipeline_of(source, (VkComputePipelineCreateInfo){__VA_ARGS__}))

static void set_layouts(uint32_t count, const VkDescriptorSetLayout *sets) {
    layout = CREATE(PipelineLayout, PIPELINE_LAYOUT, NULL, 0, count, sets, 1,
        &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 128});
}
#define PUSH(offset, Type, ...) vkCmdPushConstants( \
    commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, offset, sizeof LIST(Type, __VA_ARGS__), LIST(Type, __VA_ARGS__))

#define BINDING(number, TYPE, count, ...) {number, VK_DESCRIPTOR_TYPE_##TYPE, count, VK_SHADER_STAGE_COMPUTE_BIT, __VA_ARGS__}
#define SET_LAYOUT(next, flags, ...) CREATE(DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, next, flags, \
    COUNT(LIST(VkDescriptorSetLayoutBinding, __VA_ARGS__)), LIST(VkDescriptorSetLayoutBinding, __VA_ARGS__))

static VkDescriptorSet new_set(VkDescriptorSetLayout of) {
    VkDescriptorSet made;
    OK(vkAllocateDescriptorSets(
        device, INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, NULL, descriptor_pool, 1, &of), &made));
    return made;
}

// Each of these is a write of one descriptor, which still lacks its place.
typedef VkWriteDescriptorSet Write;
#define WRITE(TYPE, ...) (*INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, \
    .descriptorCount = 1, .descriptorType = VK_DESCRIPTOR_TYPE_##TYPE, __VA_ARGS__))
#define PART(TYPE, buffer, offset, size) WRITE(TYPE, .pBufferInfo = &(VkDescriptorBufferInfo){buffer, offset, size})
#define STORAGE(buffer) PART(STORAGE_BUFFER, (buffer).handle, 0, VK_WHOLE_SIZE)
#define TEXTURE(TYPE, view, sampler) WRITE(TYPE, .pImageInfo = &(VkDescriptorImageInfo){sampler, view, GENERAL})
#define TEXELS(TYPE, view) WRITE(TYPE, .pTexelBufferView = LIST(VkBufferView, view))

static void put(VkDescriptorSet set, uint32_t binding, uint32_t element, Write write) {
    write.dstSet = set;
    write.dstBinding = binding;
    write.dstArrayElement = element;
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

// Binds a new set 0 with these descriptors at bindings 0, 1 and so on.
static void use(uint32_t count, const Write *writes) {
    VkDescriptorSetLayoutBinding bindings[16];
    FOR(i, count) bindings[i] = (VkDescriptorSetLayoutBinding){i, writes[i].descriptorType, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayout set_layout = CREATE(DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, NULL, 0, count, bindings);
    VkDescriptorSet set = new_set(set_layout);
    FOR(i, count) put(set, i, 0, writes[i]);
    set_layouts(1, &set_layout);
    vkCmdBindDescriptorSets(commands, COMPUTE, layout, 0, 1, &set, 0, NULL);
}
#define USE(...) ({ Write writes[] = {__VA_ARGS__}; use(COUNT(writes), writes); })

// Makes each of 4 words to a work-group `word * 2 + the pushed word`, so results tell the order.
#define DOUBLE_AND_ADD GLSL( \
    layout(local_size_x = 4) in; layout(binding = 0) buffer B { uint x[]; }; \
    layout(push_constant) uniform P { uint more; }; \
    void main() { x[gl_GlobalInvocationID.x] = x[gl_GlobalInvocationID.x] * 2 + more; })

// ---- Cases

static struct { const char *name; void (*body)(void); } cases[64];
static int case_count;

#define CASE(title) \
    static void title(void); \
    __attribute__((constructor)) static void add_##title(void) { \
        cases[case_count].name = #title; \
        cases[case_count++].body = title; \
    } \
    static void title(void)

#include "device.h"

int main(int count, char **arguments) {
    bool has_failed = false;
    open_device();
    FOR(i, case_count) {
        bool is_wanted = count == 1;
        FOR(at, count) is_wanted |= !strcmp(arguments[at], cases[i].name);
        if (!is_wanted) continue;
        current_case = cases[i].name;
        create_pools();
        commands = begin(command_pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        cases[i].body();
        vkDeviceWaitIdle(device);
        destroy_owned();
        printf("%s %s\n", failures ? "failed" : "passed", current_case);
        fflush(stdout);
        has_failed |= failures > 0;
        failures = 0;
    }
    close_device();
    return has_failed || failures;
}
