// Every format that the device offers, in every way that it offers it.
#include "harness.h"

typedef enum { FLOAT, UINT, SINT } Class;

// The bytes of a texel that holds as much as it can of the colour of its class.
typedef struct { VkFormat format; Class class; int channels, size; uint64_t bits[2]; } Texel;
static const VkClearColorValue COLOURS[] = {{{1, 0, 0.2, 1}}, {.uint32 = {1, 2, 5, 3}}, {.int32 = {-1, 2, 5, 3}}};
#define ROW(FORMAT, ...) {VK_FORMAT_##FORMAT, __VA_ARGS__}
#define WIDTHS(BITS, KIND, class, ...) \
    ROW(R##BITS##_##KIND, class, 1, BITS / 8, {__VA_ARGS__}), ROW(R##BITS##G##BITS##_##KIND, class, 2, BITS / 4, {__VA_ARGS__}), \
    ROW(R##BITS##G##BITS##B##BITS##A##BITS##_##KIND, class, 4, BITS / 2, {__VA_ARGS__})
#define BYTES(KIND, class, rgba, bgra) WIDTHS(8, KIND, class, rgba), \
    ROW(A8B8G8R8_##KIND##_PACK32, class, 4, 4, {rgba}), ROW(B8G8R8A8_##KIND, class, 4, 4, {bgra})

static const Texel TEXELS[] = {
    BYTES(UNORM, FLOAT, 0xff3300ff, 0xffff0033), BYTES(SNORM, FLOAT, 0x7f19007f, 0x7f7f0019), BYTES(SRGB, FLOAT, 0xff7c00ff, 0xffff007c),
    BYTES(UINT, UINT, 0x03050201, 0x03010205), BYTES(SINT, SINT, 0x030502ff, 0x03ff0205),
    WIDTHS(16, UNORM, FLOAT, 0xffff33330000ffff), WIDTHS(16, SNORM, FLOAT, 0x7fff199900007fff), WIDTHS(16, SFLOAT, FLOAT, 0x3c00326600003c00),
    WIDTHS(16, UINT, UINT, 0x0003000500020001), WIDTHS(16, SINT, SINT, 0x000300050002ffff),
    WIDTHS(32, SFLOAT, FLOAT, 0x3f800000, 0x3f8000003e4ccccd),
    WIDTHS(32, UINT, UINT, 0x200000001, 0x300000005), WIDTHS(32, SINT, SINT, 0x2ffffffff, 0x300000005),
    ROW(R5G6B5_UNORM_PACK16, FLOAT, 3, 2, {0xf806}), ROW(A1R5G5B5_UNORM_PACK16, FLOAT, 4, 2, {0xfc06}),
    ROW(B4G4R4A4_UNORM_PACK16, FLOAT, 4, 2, {0x30ff}), ROW(R4G4B4A4_UNORM_PACK16, FLOAT, 4, 2, {0xf03f}),
    ROW(A2B10G10R10_UNORM_PACK32, FLOAT, 4, 4, {3u << 30 | 205 << 20 | 1023}), ROW(A2R10G10B10_UNORM_PACK32, FLOAT, 4, 4, {3u << 30 | 1023 << 20 | 205}),
    ROW(A2B10G10R10_UINT_PACK32, UINT, 4, 4, {3u << 30 | 5 << 20 | 2 << 10 | 1}), ROW(A2R10G10B10_UINT_PACK32, UINT, 4, 4, {3u << 30 | 1 << 20 | 2 << 10 | 5}),
    ROW(B10G11R11_UFLOAT_PACK32, FLOAT, 3, 4, {(12u << 5 | 19) << 22 | 15 << 6}),
    ROW(E5B9G9R9_UFLOAT_PACK32, FLOAT, 3, 4, {16u << 27 | 51 << 18 | 256}),
    ROW(D16_UNORM, FLOAT, 1, 2, {0xffff}), ROW(D32_SFLOAT, FLOAT, 1, 4, {0x3f800000}),
};

// `P` is the prefix of a class's types. The push constant says which descriptors the format can serve.
#define READ_AND_WRITE(P) GLSL( \
    layout(binding = 0) buffer Data { P##vec4 colour, sampled, loaded, fetched; }; \
    layout(binding = 1) uniform P##sampler2D source; layout(binding = 2) uniform P##image2D stored; \
    layout(binding = 3) uniform P##imageBuffer texels; layout(push_constant) uniform Can { uint image, texel_buffer; }; \
    void main() { \
        sampled = textureLod(source, vec2(0.25, 0.5), 0); \
        if (image != 0) { loaded = imageLoad(stored, ivec2(0)); imageStore(stored, ivec2(1, 0), colour); } \
        if (texel_buffer != 0) { fetched = imageLoad(texels, 0); imageStore(texels, 1, colour); } \
    })

static void expect_colour(const Texel *texel, const VkClearColorValue *found) {
    const VkClearColorValue *colour = &COLOURS[texel->class];
    FOR(i, 4) {
        if (texel->class == FLOAT) NEAR(found->float32[i], i < texel->channels ? colour->float32[i] : i == 3, 0.01);
        else EQUAL(found->int32[i], i < texel->channels ? colour->int32[i] : i == 3);
    }
}

static void try_format(const Texel *texel, VkFormatProperties can, VkPipeline *pipelines) {
    bool is_stored = can.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT;
    bool has_buffers = can.bufferFeatures & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT;
    VkFormat stand_in = LIST(VkFormat, VK_FORMAT_R32_SFLOAT, VK_FORMAT_R32_UINT, VK_FORMAT_R32_SINT)[texel->class];
    VkImageSubresourceRange range = {aspect_of(texel->format), 0, 1, 0, 1};
    VkBufferImageCopy copy = {.imageSubresource = {range.aspectMask, 0, 0, 1}, .imageExtent = {1, 1, 1}};
    Buffer data = zeros(16), bytes = zeros(8), cleared = zeros(8), written = zeros(8);
    memcpy(data.data, &COLOURS[texel->class], 16);
    memcpy(bytes.data, texel->bits, texel->size);

    VkImage images[2];
    VkImageView views[2];
    FOR(i, 2) {
        VkFormat format = i == 0 || is_stored ? texel->format : stand_in;
        images[i] = image_of((VkImageCreateInfo){.imageType = VK_IMAGE_TYPE_2D, .format = format, .extent = {2, 1, 1}});
        views[i] = CREATE(ImageView, IMAGE_VIEW, NULL, 0, images[i], VK_IMAGE_VIEW_TYPE_2D, format, {}, {aspect_of(format), 0, 1, 0, 1});
    }
    vkCmdCopyBufferToImage(commands, bytes.handle, images[0], GENERAL, 1, &copy);
    if (is_stored) vkCmdClearColorImage(commands, images[1], GENERAL, &COLOURS[texel->class], 1, &range);
    barrier();
    if (is_stored) {
        vkCmdCopyImageToBuffer(commands, images[1], GENERAL, cleared.handle, 1, &copy);
        barrier();
        vkCmdCopyBufferToImage(commands, zeros(4).handle, images[1], GENERAL, 1,
            &(VkBufferImageCopy){0, 0, 0, copy.imageSubresource, {1, 0, 0}, {1, 1, 1}});
        barrier();
    }
    USE(STORAGE(data), TEXTURE(COMBINED_IMAGE_SAMPLER, views[0], CREATE(Sampler, SAMPLER)), TEXTURE(STORAGE_IMAGE, views[1], NULL),
        TEXELS(STORAGE_TEXEL_BUFFER, CREATE(BufferView, BUFFER_VIEW, NULL, 0, bytes.handle, has_buffers ? texel->format : stand_in, 0, 32)));
    VkPipeline *pipeline = &pipelines[texel->class];
    const char *sources[] = {READ_AND_WRITE(), READ_AND_WRITE(u), READ_AND_WRITE(i)};
    *pipeline = *pipeline ?: pipeline_of(sources[texel->class], (VkComputePipelineCreateInfo){});
    vkCmdBindPipeline(commands, COMPUTE, *pipeline);
    PUSH(0, uint32_t, is_stored, has_buffers);
    run(1);
    copy.imageOffset.x = 1;
    if (is_stored) vkCmdCopyImageToBuffer(commands, images[1], GENERAL, written.handle, 1, &copy);
    finish();

    VkClearColorValue *found = data.data;
    expect_colour(texel, found + 1);
    if (is_stored) {
        expect_colour(texel, found + 2);
        EXPECT(!memcmp(cleared.data, texel->bits, texel->size));
        EXPECT(!memcmp(written.data, texel->bits, texel->size));
    }
    if (has_buffers) {
        expect_colour(texel, found + 3);
        EXPECT(!memcmp(bytes.bytes + texel->size, texel->bits, texel->size));
    }
}

CASE(every_format_works) {
    VkPipeline pipelines[3] = {};
    FOR(i, COUNT(TEXELS)) {
        VkFormatProperties can;
        vkGetPhysicalDeviceFormatProperties(physical, TEXELS[i].format, &can);
        int before = failures;
        if (can.optimalTilingFeatures) try_format(&TEXELS[i], can, pipelines);
        if (failures > before) fprintf(stderr, "in format %d\n", TEXELS[i].format);
    }
}

CASE(no_format_is_left_untried) {
    FOR(format, VK_FORMAT_ASTC_12x12_SRGB_BLOCK + 1) {
        VkFormatProperties can;
        vkGetPhysicalDeviceFormatProperties(physical, format, &can);
        bool is_tried = false;
        FOR(i, COUNT(TEXELS)) is_tried |= TEXELS[i].format == format;
        if (!is_tried) EQUAL(can.optimalTilingFeatures | can.bufferFeatures ? format : 0, 0);
    }
}
