// Memory, buffers, device addresses, texel buffers, and the transfers between buffers.
#include "harness.h"

CASE(buffers_share_an_allocation) {
    VkDeviceMemory memory = allocate(4096, MAPPABLE);
    VkBuffer first = unbound_buffer(16), second = unbound_buffer(16), both = unbound_buffer(2048);
    OK(vkBindBufferMemory2(device, 3, LIST(VkBindBufferMemoryInfo,
        *INFO(BindBufferMemoryInfo, BIND_BUFFER_MEMORY_INFO, NULL, first, memory, 1024),
        *INFO(BindBufferMemoryInfo, BIND_BUFFER_MEMORY_INFO, NULL, second, memory, 2048),
        *INFO(BindBufferMemoryInfo, BIND_BUFFER_MEMORY_INFO, NULL, both, memory, 1024))));
    uint32_t *words;
    OK(vkMapMemory(device, memory, 1024, 2048, 0, (void **)&words));
    FOR(i, 512) words[i] = i;
    VkMappedMemoryRange *range = INFO(MappedMemoryRange, MAPPED_MEMORY_RANGE, NULL, memory, 1024, 2048);
    OK(vkFlushMappedMemoryRanges(device, 1, range));
    vkCmdCopyBuffer(commands, first, second, 1, &(VkBufferCopy){4, 0, 12});
    barrier();
    USE(PART(STORAGE_BUFFER, both, 1024, 16));
    SHADER(DOUBLE_AND_ADD);
    PUSH(0, uint32_t, 1);
    run(1);
    OK(vkInvalidateMappedMemoryRanges(device, 1, range));
    ALL_EQUAL(words + 255, 255, 3, 5, 7, 519, 260);
    vkUnmapMemory(device, memory);
}

CASE(fills_updates_and_copies) {
    Buffer out = iota(9), odd = buffer_of(11, NULL);
    VkBuffer hidden = unbound_buffer(32);
    OK(vkBindBufferMemory(device, hidden, allocate(4096, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
    uint32_t update[] = {40, 41};
    vkCmdFillBuffer(commands, hidden, 0, 16, 7);
    vkCmdUpdateBuffer(commands, hidden, 16, sizeof update, update);
    update[0] = 0;
    vkCmdFillBuffer(commands, odd.handle, 4, VK_WHOLE_SIZE, 0x04030201);
    barrier();
    vkCmdCopyBuffer2(commands, INFO(CopyBufferInfo2, COPY_BUFFER_INFO_2, NULL, hidden, out.handle, 2, LIST(VkBufferCopy2,
        *INFO(BufferCopy2, BUFFER_COPY_2, NULL, 8, 4, 16), *INFO(BufferCopy2, BUFFER_COPY_2, NULL, 0, 29, 1))));
    finish();
    ALL_EQUAL(out.words, 0, 7, 7, 40, 41, 5, 6, 0x707, 8);
    ALL_EQUAL(odd.bytes, 0, 0, 0, 0, 1, 2, 3, 4, 0, 0, 0);
}

CASE(a_shader_follows_device_addresses) {
    struct Node { VkDeviceAddress next; uint32_t value, sum; };
    Buffer nodes[5];
    VkDeviceAddress head = 0;
    FOR(i, 5) {
        nodes[i] = VALUES(struct Node, {head, i + 1});
        head = address_of(nodes[i].handle);
    }
    set_layouts(0, NULL);
    SHADER(GLSL(
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value, sum; };
        layout(push_constant) uniform P { Node head; };
        void main() {
            uint sum = 0;
            for (Node at = head; uint64_t(at) != 0; at = at.next) { sum += at.value; atomicAdd(at.sum, sum); }
        }));
    PUSH(0, VkDeviceAddress, head);
    run(2);
    FOR(i, 5) EQUAL(nodes[i].words[3], 2 * (15 - i * (i + 1) / 2));
}

CASE(overlapping_buffers_have_consistent_addresses) {
    VkDeviceMemory memory = allocate(4096, MAPPABLE);
    VkBuffer low = unbound_buffer(2048), high = unbound_buffer(3072);
    OK(vkBindBufferMemory(device, low, memory, 0));
    OK(vkBindBufferMemory(device, high, memory, 1024));
    uint32_t *words;
    OK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, (void **)&words));
    FOR(i, 1024) words[i] = i;
    set_layouts(0, NULL);
    SHADER(GLSL(
        layout(local_size_x = 64) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint x; };
        layout(push_constant) uniform P { Word low, high; };
        void main() { (low + ID).x = (high + 704 + ID).x; }));
    PUSH(0, VkDeviceAddress, address_of(low), address_of(high));
    run(1);
    FOR(i, 64) EQUAL(words[i], 960 + i);
}

CASE(one_buffer_at_two_bindings) {
    Buffer x = iota(64);
    USE(STORAGE(x), STORAGE(x));
    SHADER(GLSL(
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };
        void main() { b[ID] = a[ID] * 3; }));
    run(1);
    FOR(i, 64) EQUAL(x.words[i], 3 * i);
}

CASE(texel_buffers) {
    Buffer in = zeros(128), out = zeros(8), counter = VALUES(uint32_t, 5);
    FOR(i, 16) in.bytes[256 + i] = 17 * i;
    VkBufferView views[] = {
        CREATE(BufferView, BUFFER_VIEW, NULL, 0, in.handle, VK_FORMAT_R8G8B8A8_UNORM, 256, 16),
        CREATE(BufferView, BUFFER_VIEW, NULL, 0, out.handle, VK_FORMAT_R32G32_SFLOAT, 0, VK_WHOLE_SIZE),
        CREATE(BufferView, BUFFER_VIEW, NULL, 0, counter.handle, VK_FORMAT_R32_UINT, 0, VK_WHOLE_SIZE),
    };
    USE(TEXELS(UNIFORM_TEXEL_BUFFER, views[0]), TEXELS(STORAGE_TEXEL_BUFFER, views[1]), TEXELS(STORAGE_TEXEL_BUFFER, views[2]));
    SHADER(GLSL(
        layout(local_size_x = 4) in;
        layout(binding = 0) uniform samplerBuffer source;
        layout(binding = 1, rg32f) uniform imageBuffer result;
        layout(binding = 2, r32ui) uniform uimageBuffer counter;
        void main() {
            imageStore(result, int(ID), texelFetch(source, int(ID)).gaaa);
            imageAtomicAdd(counter, 0, uint(textureSize(source) * 10 + imageSize(result)));
        }));
    run(1);
    FOR(i, 8) NEAR(out.floats[i], (2 * i + 1) / 15.0, 1e-6);
    EQUAL(counter.words[0], 5 + 4 * 44);
}

CASE(requirements_agree_with_and_without_an_object) {
    VkBufferCreateInfo *info = INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = 1001, .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    VkBuffer buffer = CREATE(Buffer, BUFFER, .size = info->size, .usage = info->usage);
    VkMemoryRequirements2 *with = INFO(MemoryRequirements2, MEMORY_REQUIREMENTS_2), without = *with;
    vkGetBufferMemoryRequirements2(device, INFO(BufferMemoryRequirementsInfo2, BUFFER_MEMORY_REQUIREMENTS_INFO_2, NULL, buffer), with);
    vkGetDeviceBufferMemoryRequirements(device, INFO(DeviceBufferMemoryRequirements, DEVICE_BUFFER_MEMORY_REQUIREMENTS, NULL, info), &without);
    EXPECT(with->memoryRequirements.size >= 1001);
    EQUAL(without.memoryRequirements.size, with->memoryRequirements.size);
    EQUAL(without.memoryRequirements.alignment, with->memoryRequirements.alignment);
}

static VkDeviceSize heap_usage(void) {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = INFO(PhysicalDeviceMemoryBudgetPropertiesEXT, PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    vkGetPhysicalDeviceMemoryProperties2(physical, INFO(PhysicalDeviceMemoryProperties2, PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, budget));
    return budget->heapUsage[0];
}

CASE(the_budget_counts_allocations) {
    VkDeviceSize before = heap_usage();
    allocate(1 << 20, 0);
    EQUAL(heap_usage() - before, 1 << 20);
}

CASE(private_data) {
    VkPrivateDataSlot first = CREATE(PrivateDataSlot, PRIVATE_DATA_SLOT), second = CREATE(PrivateDataSlot, PRIVATE_DATA_SLOT);
    struct { VkObjectType type; void *handle; } objects[] = {
        {VK_OBJECT_TYPE_BUFFER, unbound_buffer(4)}, {VK_OBJECT_TYPE_DEVICE, device}, {VK_OBJECT_TYPE_COMMAND_BUFFER, commands}};
    FOR(i, 3) OK(vkSetPrivateData(device, objects[i].type, (uint64_t)objects[i].handle, first, 70 + i));
    FOR(i, 3) {
        uint64_t found[2];
        vkGetPrivateData(device, objects[i].type, (uint64_t)objects[i].handle, first, &found[0]);
        vkGetPrivateData(device, objects[i].type, (uint64_t)objects[i].handle, second, &found[1]);
        ALL_EQUAL(found, 70 + i, 0);
    }
}
