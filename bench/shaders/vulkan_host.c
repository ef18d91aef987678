// Runs a compute shader on the first Vulkan device, and prints its best time in milliseconds.
//
//     vulkan_host MODULE GROUPS_X GROUPS_Y SIZE RUNS FILE...
//
// Each file is a storage buffer, from binding 0 on, and SIZE is the push constant. The last file is
// replaced by what the first dispatch leaves in it.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan.h>

#define MOST_BUFFERS 8
#define INFO(type, name, ...) &(Vk##type){.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__}
#define CHECK(call) require((call) == VK_SUCCESS, #call)

static VkPhysicalDevice physical;
static VkDevice device;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    require(file && !fseek(file, 0, SEEK_END), path);
    *size = ftell(file);
    rewind(file);
    void *bytes = malloc(*size);
    require(bytes && fread(bytes, 1, *size, file) == *size, path);
    fclose(file);
    return bytes;
}

static void open_device(void) {
    VkInstance instance;
    uint32_t count = 1;
    CHECK(vkCreateInstance(
        INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO,
             .pApplicationInfo = INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2)),
        NULL, &instance));
    require(vkEnumeratePhysicalDevices(instance, &count, &physical) >= 0 && count, "finding a device");
    CHECK(vkCreateDevice(
        physical,
        INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
             .pQueueCreateInfos = INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                       .pQueuePriorities = &(float){1})),
        NULL, &device));
}

// Gives the buffer's bytes.
static void *load_buffer(const char *path, VkDescriptorBufferInfo *described) {
    size_t size;
    void *contents = read_file(path, &size), *mapped;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties kinds;
    CHECK(vkCreateBuffer(device,
                         INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
                              .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
                         NULL, &buffer));
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
    uint32_t kind = 0;
    while (!(kinds.memoryTypes[kind].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) kind++;
    CHECK(vkAllocateMemory(device,
                           INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                .memoryTypeIndex = kind),
                           NULL, &memory));
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, size, 0, &mapped));
    memcpy(mapped, contents, size);
    free(contents);
    *described = (VkDescriptorBufferInfo){buffer, 0, size};
    return mapped;
}

static VkDescriptorSet bind_buffers(const VkDescriptorBufferInfo *buffers, uint32_t count,
                                    VkDescriptorSetLayout *layout) {
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutBinding bindings[MOST_BUFFERS];
    VkDescriptorPool pool;
    VkDescriptorSet set;
    for (uint32_t k = 0; k < count; k++)
        bindings[k] = (VkDescriptorSetLayoutBinding){k, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    CHECK(vkCreateDescriptorSetLayout(device,
                                      INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = count, .pBindings = bindings),
                                      NULL, layout));
    CHECK(vkCreateDescriptorPool(device,
                                 INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                      .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){type, count}),
                                 NULL, &pool));
    CHECK(vkAllocateDescriptorSets(device,
                                   INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = layout),
                                   &set));
    for (uint32_t k = 0; k < count; k++)
        vkUpdateDescriptorSets(device, 1,
                               INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = k,
                                    .descriptorCount = 1, .descriptorType = type, .pBufferInfo = &buffers[k]),
                               0, NULL);
    return set;
}

static VkPipeline compile(const char *path, VkDescriptorSetLayout sets, VkPipelineLayout *layout) {
    size_t size;
    const uint32_t *code = read_file(path, &size);
    VkShaderModule module;
    VkPipeline pipeline;
    CHECK(vkCreateShaderModule(
        device, INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code), NULL,
        &module));
    CHECK(vkCreatePipelineLayout(
        device,
        INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &sets,
             .pushConstantRangeCount = 1,
             .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 4}),
        NULL, layout));
    CHECK(vkCreateComputePipelines(
        device, NULL, 1,
        INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = *layout,
             .stage = *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                            .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main")),
        NULL, &pipeline));
    return pipeline;
}

static VkCommandBuffer begin_commands(void) {
    VkCommandPool pool;
    VkCommandBuffer commands;
    CHECK(vkCreateCommandPool(device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO), NULL, &pool));
    CHECK(vkAllocateCommandBuffers(
        device,
        INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1),
        &commands));
    CHECK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
    return commands;
}

static double timed(VkCommandBuffer commands) {
    VkQueue queue;
    struct timespec start, end;
    vkGetDeviceQueue(device, 0, 0, &queue);
    clock_gettime(CLOCK_MONOTONIC, &start);
    CHECK(vkQueueSubmit(
        queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), NULL));
    CHECK(vkQueueWaitIdle(queue));
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6;
}

int main(int argc, char **argv) {
    require(argc > 6 && argc <= 6 + MOST_BUFFERS, "reading the arguments");
    uint32_t size = atoi(argv[4]), count = argc - 6;
    VkDescriptorBufferInfo buffers[MOST_BUFFERS];
    VkDescriptorSetLayout sets;
    VkPipelineLayout layout;
    void *result = NULL;
    open_device();
    for (uint32_t k = 0; k < count; k++) result = load_buffer(argv[6 + k], &buffers[k]);
    VkDescriptorSet set = bind_buffers(buffers, count, &sets);
    VkPipeline pipeline = compile(argv[1], sets, &layout);

    VkCommandBuffer commands = begin_commands();
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof size, &size);
    vkCmdDispatch(commands, atoi(argv[2]), atoi(argv[3]), 1);
    CHECK(vkEndCommandBuffer(commands));

    double best = timed(commands);
    FILE *file = fopen(argv[argc - 1], "wb");
    require(file && fwrite(result, buffers[count - 1].range, 1, file) && !fclose(file), "saving the result");
    for (int run = atoi(argv[5]); run > 0; run--) {
        double time = timed(commands);
        best = time < best ? time : best;
    }
    printf("%f\n", best);
}
