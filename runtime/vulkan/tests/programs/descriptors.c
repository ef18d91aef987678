// Descriptor sets, and the other ways to give a shader its arguments.
#include "harness.h"

// Reads an array of three buffers at binding 2, and writes to binding 5.
#define GATHER GLSL( \
    layout(binding = 2) buffer In { uint x; } inputs[3]; layout(binding = 5) buffer Out { uint y[]; }; \
    void main() { y[ID] = inputs[ID].x; })
#define GATHER_BINDINGS BINDING(5, STORAGE_BUFFER, 1), BINDING(3, STORAGE_BUFFER, 0), BINDING(2, STORAGE_BUFFER, 3)
#define WHOLE(buffer) {(buffer).handle, 0, VK_WHOLE_SIZE}
#define WORD(value) WHOLE(VALUES(uint32_t, value))

static void bind(VkDescriptorSetLayout of, VkDescriptorSet set) {
    set_layouts(1, &of);
    vkCmdBindDescriptorSets(commands, COMPUTE, layout, 0, 1, &set, 0, NULL);
}

CASE(a_write_runs_on_into_the_next_binding) {
    Buffer out = zeros(3);
    VkDescriptorSetLayout of = SET_LAYOUT(NULL, 0, BINDING(3, STORAGE_BUFFER, 1), BINDING(2, STORAGE_BUFFER, 3));
    VkDescriptorSet set = new_set(of);
    put(set, 2, 0, WRITE(STORAGE_BUFFER, .descriptorCount = 4,
        .pBufferInfo = LIST(VkDescriptorBufferInfo, WORD(7), WORD(8), WORD(9), WHOLE(out))));
    bind(of, set);
    SHADER(GLSL(
        layout(binding = 2) buffer In { uint x; } inputs[3]; layout(binding = 3) buffer Out { uint y[]; };
        void main() { y[ID] = inputs[2 - ID].x; }));
    run(3);
    ALL_EQUAL(out.words, 9, 8, 7);
}

CASE(copies_between_sets) {
    Buffer out = zeros(3);
    VkDescriptorSetLayout of = SET_LAYOUT(NULL, 0, GATHER_BINDINGS);
    VkDescriptorSet from = new_set(of), to = new_set(of);
    FOR(i, 3) put(from, 2, i, STORAGE(VALUES(uint32_t, 10 + i)));
    put(to, 5, 0, STORAGE(out));
    vkUpdateDescriptorSets(device, 0, NULL, 2, LIST(VkCopyDescriptorSet,
        *INFO(CopyDescriptorSet, COPY_DESCRIPTOR_SET, NULL, from, 2, 1, to, 2, 0, 2),
        *INFO(CopyDescriptorSet, COPY_DESCRIPTOR_SET, NULL, from, 2, 0, to, 2, 2, 1)));
    bind(of, to);
    SHADER(GATHER);
    run(3);
    ALL_EQUAL(out.words, 11, 12, 10);
}

CASE(dynamic_offsets_in_several_sets) {
    Buffer in = iota(1024), out = zeros(256);
    VkDescriptorSetLayout of[] = {
        SET_LAYOUT(NULL, 0, BINDING(4, UNIFORM_BUFFER_DYNAMIC, 1), BINDING(1, STORAGE_BUFFER_DYNAMIC, 2), BINDING(2, UNIFORM_BUFFER, 1)),
        SET_LAYOUT(NULL, 0, BINDING(0, SAMPLER, 1)),
        SET_LAYOUT(NULL, 0, BINDING(0, STORAGE_BUFFER_DYNAMIC, 1)),
    };
    VkDescriptorSet sets[] = {new_set(of[0]), new_set(of[2])};
    put(sets[0], 4, 0, PART(UNIFORM_BUFFER_DYNAMIC, in.handle, 256, 16));
    put(sets[0], 2, 0, PART(UNIFORM_BUFFER, in.handle, 512, 16));
    FOR(i, 2) put(sets[0], 1, i, PART(STORAGE_BUFFER_DYNAMIC, in.handle, 0, 40));
    put(sets[1], 0, 0, PART(STORAGE_BUFFER_DYNAMIC, out.handle, 0, 20));
    set_layouts(3, of);
    SHADER(GLSL(
        layout(binding = 1) buffer A { uint x[]; } a[2];
        layout(binding = 2) uniform B { uint b; }; layout(binding = 4) uniform C { uvec4 c; };
        layout(set = 2, binding = 0) buffer Out { uint y[5]; };
        void main() { y = uint[](a[0].x[1], a[1].x[1], b, c.w, a[1].x.length()); }));
    vkCmdBindDescriptorSets(commands, COMPUTE, layout, 0, 1, sets, 3, LIST(uint32_t, 256, 1024, 2048));
    FOR(i, 2) {
        vkCmdBindDescriptorSets(commands, COMPUTE, layout, 2, 1, sets + 1, 1, LIST(uint32_t, 512 * i));
        vkCmdDispatch(commands, 1, 1, 1);
    }
    finish();
    FOR(i, 2) ALL_EQUAL(out.words + 128 * i, 65, 257, 128, 579, 10, 0);
}

CASE(inline_blocks) {
    Buffer out = zeros(4);
    VkDescriptorSetLayout of = SET_LAYOUT(NULL, 0, BINDING(0, INLINE_UNIFORM_BLOCK, 16), BINDING(1, STORAGE_BUFFER, 1));
    VkDescriptorSet set = new_set(of), other = new_set(of);
    FOR(i, 2) put(i ? other : set, 0, 0, WRITE(INLINE_UNIFORM_BLOCK, .descriptorCount = 16,
        .pNext = INFO(WriteDescriptorSetInlineUniformBlock, WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
            NULL, 16, LIST(uint32_t, 1 + 10 * i, 2 + 10 * i, 3, 4))));
    vkUpdateDescriptorSets(device, 0, NULL, 1, INFO(CopyDescriptorSet, COPY_DESCRIPTOR_SET, NULL, other, 0, 4, set, 0, 8, 4));
    put(set, 1, 0, STORAGE(out));
    bind(of, set);
    SHADER(GLSL(layout(binding = 0) uniform In { uvec4 x; }; layout(binding = 1) buffer Out { uvec4 y; }; void main() { y = x; }));
    run(1);
    ALL_EQUAL(out.words, 1, 2, 12, 4);
}

// For an array of four buffers: the output, then three inputs that are taken two apart.
static VkDescriptorUpdateTemplate gather_template(VkDescriptorUpdateTemplateType type, VkDescriptorSetLayout of) {
    size_t one = sizeof(VkDescriptorBufferInfo);
    VkDescriptorUpdateTemplateEntry entries[] = {
        {5, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0, one},
        {2, 0, 2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, one, 2 * one},
        {2, 2, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2 * one, one},
    };
    return CREATE(DescriptorUpdateTemplate, DESCRIPTOR_UPDATE_TEMPLATE, NULL, 0, 3, entries, type, of, COMPUTE, layout, 0);
}

CASE(templates) {
    Buffer out = zeros(3);
    VkDescriptorSetLayout of = SET_LAYOUT(NULL, 0, GATHER_BINDINGS);
    VkDescriptorSet set = new_set(of);
    set_layouts(1, &of);
    vkUpdateDescriptorSetWithTemplate(device, set, gather_template(VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET, of),
        LIST(VkDescriptorBufferInfo, WHOLE(out), WORD(1), WORD(2), WORD(3)));
    bind(of, set);
    SHADER(GATHER);
    run(3);
    ALL_EQUAL(out.words, 1, 3, 2);
}

CASE(pushed_descriptors_stay_until_they_are_replaced) {
    Buffer first = zeros(3), second = zeros(3);
    VkDescriptorSetLayout of = SET_LAYOUT(NULL, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, GATHER_BINDINGS);
    set_layouts(1, &of);
    SHADER(GATHER);
    FUNCTION(vkCmdPushDescriptorSetWithTemplateKHR)(commands, gather_template(VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR, of),
        layout, 0, LIST(VkDescriptorBufferInfo, WHOLE(first), WORD(1), WORD(2), WORD(3)));
    vkCmdDispatch(commands, 3, 1, 1);
    Write writes[] = {STORAGE(second), STORAGE(VALUES(uint32_t, 9))};
    writes[0].dstBinding = 5;
    writes[1].dstBinding = 2;
    writes[1].dstArrayElement = 1;
    FUNCTION(vkCmdPushDescriptorSetKHR)(commands, COMPUTE, layout, 0, 2, writes);
    run(3);
    ALL_EQUAL(first.words, 1, 3, 2);
    ALL_EQUAL(second.words, 1, 9, 2);
}

CASE(push_constants_in_parts) {
    Buffer out = zeros(8);
    USE(STORAGE(out));
    SHADER(GLSL(
        layout(push_constant) uniform P { layout(offset = 16) uint slot; uint16_t low; uint8_t high; layout(offset = 112) uvec4 last; };
        layout(binding = 0) buffer Out { uvec4 y[]; };
        void main() { y[slot] = uvec4(low, high, last.x, last[slot + 2]); }));
    PUSH(112, uint32_t, 5, 6, 7, 8);
    PUSH(16, uint32_t, 0, 0x00030201);
    vkCmdDispatch(commands, 1, 1, 1);
    barrier();
    PUSH(16, uint32_t, 1);
    run(1);
    ALL_EQUAL(out.words, 0x201, 3, 5, 7, 0x201, 3, 5, 8);
}

CASE(a_pool_gives_back_its_sets) {
    VkDescriptorSetLayout of = SET_LAYOUT(NULL, 0, BINDING(0, STORAGE_BUFFER, 1));
    descriptor_pool = CREATE(DescriptorPool, DESCRIPTOR_POOL, NULL, VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT,
        1, 1, &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1});
    OK(vkFreeDescriptorSets(device, descriptor_pool, 2, LIST(VkDescriptorSet, NULL, new_set(of))));
    new_set(of);
    OK(vkResetDescriptorPool(device, descriptor_pool, 0));
    EXPECT(new_set(of));
}

#define BINDING_FLAGS(...) INFO(DescriptorSetLayoutBindingFlagsCreateInfo, DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, \
    NULL, COUNT(LIST(VkDescriptorBindingFlags, __VA_ARGS__)), LIST(VkDescriptorBindingFlags, __VA_ARGS__))

CASE(each_invocation_picks_its_descriptors) {
    Buffer out = zeros(4 * 8);
    VkDescriptorSetLayout of = SET_LAYOUT(NULL, 0, BINDING(0, STORAGE_BUFFER, 1), BINDING(1, UNIFORM_BUFFER, 3),
        BINDING(2, COMBINED_IMAGE_SAMPLER, 3), BINDING(3, STORAGE_IMAGE, 3), BINDING(4, STORAGE_TEXEL_BUFFER, 3));
    VkDescriptorSet set = new_set(of);
    put(set, 0, 0, STORAGE(out));
    FOR(i, 3) {
        // The images differ in size and format.
        VkFormat format = i == 1 ? VK_FORMAT_R8G8B8A8_UINT : VK_FORMAT_R32_UINT;
        VkImage image = image_of((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D, .format = format, .extent = {i + 1, 1, 1}});
        VkImageView view = CREATE(ImageView, IMAGE_VIEW, NULL, 0, image, VK_IMAGE_VIEW_TYPE_2D, format, {}, WHOLE_IMAGE);
        vkCmdClearColorImage(commands, image, GENERAL, &(VkClearColorValue){.uint32 = {20 + i, 9}}, 1, &(VkImageSubresourceRange)WHOLE_IMAGE);
        Buffer word = VALUES(uint32_t, 10 + i);
        put(set, 1, i, PART(UNIFORM_BUFFER, word.handle, 0, 4));
        put(set, 2, i, TEXTURE(COMBINED_IMAGE_SAMPLER, view, CREATE(Sampler, SAMPLER)));
        put(set, 3, i, TEXTURE(STORAGE_IMAGE, view, NULL));
        put(set, 4, i, TEXELS(STORAGE_TEXEL_BUFFER, CREATE(BufferView, BUFFER_VIEW, NULL, 0, word.handle, VK_FORMAT_R32_UINT, 0, 4)));
    }
    barrier();
    bind(of, set);
    SHADER(GLSL(
        layout(local_size_x = 8) in; layout(binding = 0) buffer Out { uvec4 y[]; };
        layout(binding = 1) uniform Block { uint x; } blocks[]; layout(binding = 2) uniform usampler2D textures[];
        layout(binding = 3) uniform readonly uimage2D images[]; layout(binding = 4, r32ui) uniform readonly uimageBuffer texels[];
        void main() {
            uint i = ID % 3;
            y[ID] = uvec4(blocks[nonuniformEXT(i)].x, textureLod(textures[nonuniformEXT(i)], vec2(0.5), 0).x,
                imageLoad(images[nonuniformEXT(i)], ivec2(i, 0)).y, imageLoad(texels[nonuniformEXT(2 - i)], 0).x);
        }));
    run(1);
    FOR(i, 8) ALL_EQUAL(out.words + 4 * i, 10 + i % 3, 20 + i % 3, i % 3 == 1 ? 9 : 0, 12 - i % 3);
}

CASE(a_long_array_is_partly_written_after_it_is_bound) {
    VkDescriptorSetLayout of = SET_LAYOUT(
        BINDING_FLAGS(VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT
            | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT),
        VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT, BINDING(0, STORAGE_BUFFER, 48));
    VkDescriptorSet set;
    OK(vkAllocateDescriptorSets(device, INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
        INFO(DescriptorSetVariableDescriptorCountAllocateInfo, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, NULL, 1, LIST(uint32_t, 40)),
        descriptor_pool, 1, &of), &set));
    bind(of, set);
    SHADER(GLSL(
        layout(local_size_x = 4) in; layout(binding = 0) buffer Block { uint x; } blocks[];
        void main() { blocks[nonuniformEXT(13 * ID)].x += 100; }));
    vkCmdDispatch(commands, 1, 1, 1);
    barrier();
    VkCommandBuffer work = recorded();
    FOR(round, 2) {
        Buffer words[4];
        FOR(i, 4) words[i] = VALUES(uint32_t, round + i);
        FOR(i, 4) put(set, 0, 13 * i, STORAGE(words[i]));
        submit(work, NULL);
        finish();
        FOR(i, 4) EQUAL(words[i].words[0], 100 + round + i);
    }
}
