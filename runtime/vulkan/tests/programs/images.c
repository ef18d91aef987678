// Images, their levels, layers and views, samplers, and the transfers that take images.
#include "harness.h"

#define SAMPLER(...) CREATE(Sampler, SAMPLER, .maxLod = VK_LOD_CLAMP_NONE, __VA_ARGS__)
#define LINEAR .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR
#define SAMPLED(view, sampler) TEXTURE(COMBINED_IMAGE_SAMPLER, view, sampler)

static void upload(Buffer from, VkImage to, VkImageSubresourceLayers part, VkExtent3D extent) {
    vkCmdCopyBufferToImage(commands, from.handle, to, GENERAL, 1, &(VkBufferImageCopy){.imageSubresource = part, .imageExtent = extent});
    barrier();
}

static Buffer download(VkImage from, VkImageSubresourceLayers part, VkExtent3D extent) {
    Buffer to = zeros(4 * extent.width * extent.height * extent.depth * part.layerCount);
    barrier();
    vkCmdCopyImageToBuffer(commands, from, GENERAL, to.handle, 1, &(VkBufferImageCopy){.imageSubresource = part, .imageExtent = extent});
    finish();
    return to;
}
#define UPLOAD(from, to, level, layers, ...) upload(from, to, (VkImageSubresourceLayers){COLOUR, level, 0, layers}, (VkExtent3D){__VA_ARGS__})
#define DOWNLOAD(from, level, layers, ...) download(from, (VkImageSubresourceLayers){COLOUR, level, 0, layers}, (VkExtent3D){__VA_ARGS__})

static void clear(VkImage image, VkClearColorValue colour, VkImageSubresourceRange range) {
    vkCmdClearColorImage(commands, image, GENERAL, &colour, 1, &range);
}

// Each texel of a level of a layer is `10 * layer + level`.
static VkImage numbered(VkImage image, uint32_t levels, uint32_t layers) {
    FOR(level, levels) FOR(layer, layers)
        clear(image, (VkClearColorValue){{10 * layer + level}}, (VkImageSubresourceRange){COLOUR, level, 1, layer, 1});
    barrier();
    return image;
}

CASE(copies_with_gaps_and_offsets) {
    VkImage image = IMAGE(2D, R32_UINT, {8, 6, 1}, .mipLevels = 2, .arrayLayers = 3);
    clear(image, (VkClearColorValue){.uint32 = {99}}, (VkImageSubresourceRange)WHOLE_IMAGE);
    barrier();
    vkCmdCopyBufferToImage2(commands, INFO(CopyBufferToImageInfo2, COPY_BUFFER_TO_IMAGE_INFO_2, NULL, iota(24).handle, image, GENERAL, 1,
        INFO(BufferImageCopy2, BUFFER_IMAGE_COPY_2, NULL, 8, 5, 3, {COLOUR, 1, 1, 2}, {1, 1, 0}, {2, 2, 1})));
    Buffer whole = DOWNLOAD(image, 1, 3, 4, 3, 1), part = zeros(8);
    FOR(i, 36) {
        uint32_t x = i % 4 - 1, y = i / 4 % 3 - 1, layer = i / 12 - 1;
        EQUAL(whole.words[i], x < 2 && y < 2 && layer < 2 ? 2 + 15 * layer + 5 * y + x : 99);
    }
    vkCmdCopyImageToBuffer2(commands, INFO(CopyImageToBufferInfo2, COPY_IMAGE_TO_BUFFER_INFO_2, NULL, image, GENERAL, part.handle, 1,
        INFO(BufferImageCopy2, BUFFER_IMAGE_COPY_2, NULL, 4, 3, 0, {COLOUR, 1, 2, 1}, {2, 1, 0}, {2, 2, 1})));
    finish();
    ALL_EQUAL(part.words, 0, 18, 99, 0, 23, 99, 0, 0);
}

CASE(copies_between_shapes_and_formats) {
    VkImage volume = IMAGE(3D, R32_UINT, {2, 2, 4}), layers = IMAGE(2D, R8G8B8A8_UINT, {2, 2, 1}, .arrayLayers = 2);
    VkImage lines = IMAGE(1D, R32_UINT, {4, 1, 1}, .arrayLayers = 3);
    UPLOAD(iota(16), volume, 0, 1, 2, 2, 4);
    UPLOAD(iota(12), lines, 0, 3, 4, 1, 1);
    vkCmdCopyImage(commands, volume, GENERAL, layers, GENERAL, 1, &(VkImageCopy){{COLOUR, 0, 0, 1}, {0, 0, 1}, {COLOUR, 0, 0, 2}, {}, {2, 2, 2}});
    vkCmdCopyImage2(commands, INFO(CopyImageInfo2, COPY_IMAGE_INFO_2, NULL, lines, GENERAL, lines, GENERAL, 1,
        INFO(ImageCopy2, IMAGE_COPY_2, NULL, {COLOUR, 0, 1, 2}, {2, 0, 0}, {COLOUR, 0, 0, 2}, {}, {2, 1, 1})));
    Buffer planes = DOWNLOAD(layers, 0, 2, 2, 2, 1), rows = DOWNLOAD(lines, 0, 3, 4, 1, 1);
    ALL_EQUAL(planes.words, 4, 5, 6, 7, 8, 9, 10, 11);
    ALL_EQUAL(rows.words, 6, 7, 2, 3, 10, 11, 6, 7, 8, 9, 10, 11);
}

CASE(the_host_reads_a_linear_image) {
    VkImage image = CREATE(Image, IMAGE, .imageType = VK_IMAGE_TYPE_2D, .format = VK_FORMAT_R16_UINT, .extent = {3, 2, 1},
        .mipLevels = 1, .arrayLayers = 1, .samples = 1, .tiling = VK_IMAGE_TILING_LINEAR, .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    VkDeviceMemory memory = allocate(1 << 16, MAPPABLE);
    OK(vkBindImageMemory2(device, 1, INFO(BindImageMemoryInfo, BIND_IMAGE_MEMORY_INFO, NULL, image, memory, 4096)));
    vkCmdPipelineBarrier2(commands, INFO(DependencyInfo, DEPENDENCY_INFO, .imageMemoryBarrierCount = 1,
        .pImageMemoryBarriers = INFO(ImageMemoryBarrier2, IMAGE_MEMORY_BARRIER_2, .dstStageMask = VK_PIPELINE_STAGE_2_COPY_BIT,
            .dstAccessMask = VK_ACCESS_2_TRANSFER_WRITE_BIT, .newLayout = GENERAL, .image = image, .subresourceRange = WHOLE_IMAGE)));
    UPLOAD(VALUES(uint16_t, 1, 2, 3, 4, 5, 6), image, 0, 1, 3, 2, 1);
    finish();
    VkSubresourceLayout where;
    vkGetImageSubresourceLayout(device, image, &(VkImageSubresource){COLOUR}, &where);
    char *bytes;
    OK(vkMapMemory(device, memory, 4096, VK_WHOLE_SIZE, 0, (void **)&bytes));
    FOR(y, 2) ALL_EQUAL((uint16_t *)(bytes + where.offset + y * where.rowPitch), 3 * y + 1, 3 * y + 2, 3 * y + 3);
}

CASE(views_of_some_levels_and_layers) {
    Buffer out = zeros(10);
    VkImage image = numbered(IMAGE(2D, R32_SFLOAT, {16, 8, 1}, .mipLevels = 5, .arrayLayers = 4), 5, 4);
    USE(STORAGE(out),
        SAMPLED(VIEW(image, 2D_ARRAY, R32_SFLOAT, {COLOUR, 1, 3, 1, 2}), SAMPLER(LINEAR, .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR)),
        TEXTURE(STORAGE_IMAGE, VIEW(image, 2D, R32_SFLOAT, {COLOUR, 2, 1, 3, 1}), NULL));
    SHADER(GLSL(
        layout(binding = 0) buffer Out { float y[10]; };
        layout(binding = 1) uniform sampler2DArray some; layout(binding = 2, r32f) uniform image2D one;
        void main() {
            ivec3 size = textureSize(some, 1);
            y = float[](size.x, size.y, size.z, textureQueryLevels(some), texelFetch(some, ivec3(1, 0, 1), 2).x,
                textureLod(some, vec3(0.5, 0.5, 0), 0.5).x, textureLod(some, vec3(0.5, 0.5, 7), 9).x,
                textureGrad(some, vec3(0.5, 0.5, 0), vec2(0.25, 0), vec2(0, 0.5)).x, imageSize(one).x, imageLoad(one, ivec2(3, 1)).x);
            imageStore(one, ivec2(2, 1), vec4(-1));
        }));
    run(1);
    ALL_EQUAL(out.floats, 4, 2, 2, 3, 23, 11.5, 23, 12, 4, 32);
    Buffer level = DOWNLOAD(image, 2, 4, 4, 2, 1);
    FOR(i, 32) EQUAL(level.floats[i], i == 30 ? -1.0 : i / 8 * 10 + 2);
}

CASE(cubes_and_volumes) {
    Buffer out = zeros(6);
    VkImage faces = numbered(IMAGE(2D, R32_SFLOAT, {2, 2, 1}, .arrayLayers = 12, .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT), 1, 12);
    VkImage volume = IMAGE(3D, R32_SFLOAT, {1, 2, 2});
    UPLOAD(VALUES(float, 0, 4, 8, 20), volume, 0, 1, 1, 2, 2);
    VkSampler linear = SAMPLER(LINEAR);
    USE(STORAGE(out), SAMPLED(VIEW(faces, CUBE, R32_SFLOAT, {COLOUR, 0, 1, 6, 6}), linear),
        SAMPLED(VIEW(faces, CUBE_ARRAY, R32_SFLOAT, WHOLE_IMAGE), linear), SAMPLED(VIEW(volume, 3D, R32_SFLOAT, WHOLE_IMAGE), linear),
        TEXTURE(STORAGE_IMAGE, VIEW(faces, CUBE, R32_SFLOAT, {COLOUR, 0, 1, 0, 6}), NULL));
    SHADER(GLSL(
        layout(binding = 0) buffer Out { float y[6]; };
        layout(binding = 1) uniform samplerCube cube; layout(binding = 2) uniform samplerCubeArray cubes;
        layout(binding = 3) uniform sampler3D volume; layout(binding = 4, r32f) uniform readonly imageCube stored;
        void main() {
            y = float[](textureLod(cube, vec3(0, -1, 0), 0).x, textureLod(cubes, vec4(0, 0, 1, 1), 0).x, textureSize(cubes, 0).z,
                textureLod(cube, vec3(1, 1, 0), 0).x, textureLod(volume, vec3(0.5), 0).x, imageLoad(stored, ivec3(1, 1, 5)).x);
        }));
    run(1);
    // The fourth is on the edge between two faces.
    ALL_EQUAL(out.floats, 90, 100, 2, 70, 8, 50);
}

CASE(a_volume_can_have_views_of_its_slices) {
    VkImageFormatProperties can;
    VkImageCreateFlags sliced = VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT;
    OK(vkGetPhysicalDeviceImageFormatProperties(
        physical, VK_FORMAT_R32_UINT, VK_IMAGE_TYPE_3D, VK_IMAGE_TILING_OPTIMAL, VK_IMAGE_USAGE_SAMPLED_BIT, sliced, &can));
    if (failures) return;
    EXPECT(VIEW(IMAGE(3D, R32_UINT, {2, 2, 4}, .flags = sliced), 2D_ARRAY, R32_UINT, {COLOUR, 0, 1, 1, 2}));
}

CASE(addressing_modes_of_separate_samplers) {
    Buffer out = zeros(14);
    VkImage image = IMAGE(1D, R32_SFLOAT, {4, 1, 1});
    UPLOAD(VALUES(float, 10, 20, 30, 40), image, 0, 1, 4, 1, 1);
    VkSampler samplers[7];
    FOR(mode, 5) samplers[mode] = SAMPLER(.addressModeU = mode, .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE);
    samplers[5] = SAMPLER(LINEAR);
    samplers[6] = CREATE(Sampler, SAMPLER, .unnormalizedCoordinates = VK_TRUE,
        .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE, .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE);
    VkImageView view = VIEW(image, 1D, R32_SFLOAT, WHOLE_IMAGE);
    VkDescriptorSetLayout of = SET_LAYOUT(NULL, 0, BINDING(0, STORAGE_BUFFER, 1), BINDING(1, SAMPLED_IMAGE, 1),
        BINDING(2, SAMPLER, 5), BINDING(3, SAMPLER, 1, samplers + 5), BINDING(4, COMBINED_IMAGE_SAMPLER, 1, samplers + 6));
    VkDescriptorSet set = new_set(of);
    put(set, 0, 0, STORAGE(out));
    put(set, 1, 0, TEXTURE(SAMPLED_IMAGE, view, NULL));
    FOR(i, 5) put(set, 2, i, TEXTURE(SAMPLER, NULL, samplers[i]));
    put(set, 4, 0, SAMPLED(view, samplers[0]));
    set_layouts(1, &of);
    vkCmdBindDescriptorSets(commands, COMPUTE, layout, 0, 1, &set, 0, NULL);
    SHADER(GLSL(
        layout(binding = 0) buffer Out { vec2 y[]; }; layout(binding = 1) uniform texture1D line;
        layout(binding = 2) uniform sampler modes[5]; layout(binding = 3) uniform sampler linear;
        layout(binding = 4) uniform sampler1D in_texels;
        void main() {
            for (int i = 0; i < 5; i++)
                y[i] = vec2(textureLod(sampler1D(line, modes[i]), -0.3, 0).x, textureLod(sampler1D(line, modes[i]), 1.3, 0).x);
            y[5] = vec2(textureLod(sampler1D(line, linear), 0.0, 0).x, textureLodOffset(sampler1D(line, linear), 0.25, 0, 2).x);
            y[6] = vec2(textureLod(in_texels, 2.5, 0).x, textureLod(in_texels, 9, 0).x);
        }));
    run(1);
    ALL_EQUAL(out.floats, 30, 20, 20, 30, 10, 40, 1, 1, 20, 40, 25, 35, 30, 40);
}

CASE(swizzles_gathers_and_other_formats_of_a_view) {
    Buffer out = zeros(16);
    VkImage image = IMAGE(2D, R8G8B8A8_UINT, {2, 2, 1}, .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT);
    UPLOAD(VALUES(uint8_t, 1, 2, 3, 0, 5, 6, 7, 0, 9, 10, 11, 0, 13, 14, 15, 0), image, 0, 1, 2, 2, 1);
    VkImageView swizzled = VIEW(image, 2D, R8G8B8A8_UINT, WHOLE_IMAGE,
        .pNext = INFO(ImageViewUsageCreateInfo, IMAGE_VIEW_USAGE_CREATE_INFO, NULL, VK_IMAGE_USAGE_SAMPLED_BIT),
        .components = {VK_COMPONENT_SWIZZLE_B, VK_COMPONENT_SWIZZLE_IDENTITY, VK_COMPONENT_SWIZZLE_ZERO, VK_COMPONENT_SWIZZLE_ONE});
    USE(STORAGE(out), SAMPLED(swizzled, SAMPLER()), TEXTURE(SAMPLED_IMAGE, VIEW(image, 2D, R32_UINT, WHOLE_IMAGE), NULL));
    SHADER(GLSL(
        layout(binding = 0) buffer Out { uvec4 y[4]; };
        layout(binding = 1) uniform usampler2D swizzled; layout(binding = 2) uniform utexture2D words;
        void main() {
            y = uvec4[](texelFetch(swizzled, ivec2(1, 0), 0), textureGather(swizzled, vec2(0.5), 0),
                textureGatherOffset(swizzled, vec2(0.5), ivec2(gl_NumWorkGroups.x, 0), 1), texelFetch(words, ivec2(0), 0));
        }));
    run(1);
    ALL_EQUAL(out.words, 7, 6, 0, 1, 11, 15, 7, 3, 14, 10, 2, 6, 0x030201, 0, 0, 1);
}

CASE(depth_comparison) {
    Buffer out = zeros(3);
    VkImage image = IMAGE(2D, D32_SFLOAT, {2, 1, 1});
    upload(VALUES(float, 0.25, 0.75), image, (VkImageSubresourceLayers){VK_IMAGE_ASPECT_DEPTH_BIT, 0, 0, 1}, (VkExtent3D){2, 1, 1});
    USE(STORAGE(out), SAMPLED(VIEW(image, 2D, D32_SFLOAT, {VK_IMAGE_ASPECT_DEPTH_BIT, 0, 1, 0, 1}),
        SAMPLER(LINEAR, .compareEnable = VK_TRUE, .compareOp = VK_COMPARE_OP_LESS)));
    SHADER(GLSL(
        layout(binding = 0) buffer Out { float y[]; }; layout(binding = 1) uniform sampler2DShadow depth;
        void main() { y[ID] = textureLod(depth, vec3(0.25 + 0.25 * ID, 0.5, 0.5), 0); }));
    run(3);
    ALL_EQUAL(out.floats, 0, 0.5, 1);
}

CASE(atomics_on_texels) {
    VkImage ints = IMAGE(2D, R32_SINT, {2, 1, 1}), floats = IMAGE(2D, R32_SFLOAT, {2, 1, 1});
    UPLOAD(zeros(2), ints, 0, 1, 2, 1, 1);
    UPLOAD(zeros(2), floats, 0, 1, 2, 1, 1);
    USE(TEXTURE(STORAGE_IMAGE, VIEW(ints, 2D, R32_SINT, WHOLE_IMAGE), NULL), TEXTURE(STORAGE_IMAGE, VIEW(floats, 2D, R32_SFLOAT, WHOLE_IMAGE), NULL));
    SHADER(GLSL(
        layout(local_size_x = 16) in;
        layout(binding = 0, r32i) uniform iimage2D ints; layout(binding = 1, r32f) uniform image2D floats;
        void main() {
            imageAtomicAdd(ints, ivec2(0, 0), int(ID)); imageAtomicMin(ints, ivec2(1, 0), -int(ID));
            imageAtomicAdd(floats, ivec2(0, 0), 0.5); imageAtomicMax(floats, ivec2(1, 0), float(ID));
        }));
    run(4);
    Buffer whole = DOWNLOAD(ints, 0, 1, 2, 1, 1), real = DOWNLOAD(floats, 0, 1, 2, 1, 1);
    ALL_EQUAL(whole.ints, 2016, -63);
    ALL_EQUAL(real.floats, 32, 63);
}
