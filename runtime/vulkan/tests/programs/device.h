// The part of harness.h that opens the device, with every feature that it has.
// NO_LAYER leaves out the validation layer, and ROBUST turns on robust access to buffers.

static VkDebugUtilsMessengerEXT messenger;
static VkQueueFamilyProperties families[4];
static uint32_t family_count = COUNT(families);

static VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT type,
                           const VkDebugUtilsMessengerCallbackDataEXT *message, void *user) {
    if (failures++ < 8) fprintf(stderr, "%s: %s\n", current_case, message->pMessage);
    return VK_FALSE;
}

static bool has_extension(const char *name) {
    static VkExtensionProperties known[512];
    uint32_t count = COUNT(known);
    OK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, known));
    FOR(i, count) if (!strcmp(known[i].extensionName, name)) return true;
    return false;
}

static void open_device(void) {
    OK(vkCreateInstance(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, NULL, 0,
        INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3),
        !getenv("NO_LAYER"), LIST(const char *, "VK_LAYER_KHRONOS_validation"),
        1, LIST(const char *, "VK_EXT_debug_utils")), NULL, &instance));
    if (failures) exit(1);
    OK(FUNCTION(vkCreateDebugUtilsMessengerEXT)(instance,
        INFO(DebugUtilsMessengerCreateInfoEXT, DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT, NULL, 0,
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT, on_message),
        NULL, &messenger));
    OK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    if (failures) exit(1);

    struct { const char *name; VkBaseOutStructure *features; } optional[] = {
        {"VK_KHR_push_descriptor"},
        {"VK_EXT_memory_budget"},
        {"VK_EXT_shader_atomic_float", (void *)INFO(PhysicalDeviceShaderAtomicFloatFeaturesEXT, PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT)},
        {"VK_EXT_shader_atomic_float2", (void *)INFO(PhysicalDeviceShaderAtomicFloat2FeaturesEXT, PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT)},
        {"VK_KHR_workgroup_memory_explicit_layout", (void *)INFO(PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR, PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR)},
        {"VK_EXT_robustness2", getenv("ROBUST") ? (void *)INFO(PhysicalDeviceRobustness2FeaturesEXT, PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT) : NULL},
    };
    VkPhysicalDeviceFeatures2 *features = INFO(PhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2,
        INFO(PhysicalDeviceVulkan11Features, PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
        INFO(PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        INFO(PhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES))));
    const char *extensions[COUNT(optional)];
    uint32_t extension_count = 0;
    FOR(i, COUNT(optional)) {
        if (!has_extension(optional[i].name)) continue;
        extensions[extension_count++] = optional[i].name;
        if (!optional[i].features) continue;
        optional[i].features->pNext = features->pNext;
        features->pNext = optional[i].features;
    }
    vkGetPhysicalDeviceFeatures2(physical, features);
    features->features.robustBufferAccess = getenv("ROBUST") != NULL;

    VkDeviceQueueCreateInfo queues[COUNT(families)];
    static const float priorities[64];
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &family_count, families);
    FOR(i, family_count)
        queues[i] = *INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, NULL, 0, i, families[i].queueCount, priorities);
    OK(vkCreateDevice(physical, INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, features, 0, family_count, queues,
        .enabledExtensionCount = extension_count, .ppEnabledExtensionNames = extensions), NULL, &device));
    if (failures) exit(1);
    vkGetDeviceQueue(device, 0, 0, &queue);
}

static void create_pools(void) {
    command_pool = CREATE(CommandPool, COMMAND_POOL, .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
    VkDescriptorPoolSize sizes[11] = {[10] = {VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 1024}};
    FOR(type, 10) sizes[type] = (VkDescriptorPoolSize){type, 4096};
    descriptor_pool = CREATE(DescriptorPool, DESCRIPTOR_POOL,
        INFO(DescriptorPoolInlineUniformBlockCreateInfo, DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, NULL, 16),
        VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT, 1024, COUNT(sizes), sizes);
}

static void close_device(void) {
    vkDestroyDevice(device, NULL);
    FUNCTION(vkDestroyDebugUtilsMessengerEXT)(instance, messenger, NULL);
    vkDestroyInstance(instance, NULL);
}
