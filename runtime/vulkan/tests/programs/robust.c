// Accesses outside a descriptor, on a device with robust access.
#include "harness.h"

CASE(buffers) {
    Buffer x = iota(256), out = zeros(24);
    USE(PART(STORAGE_BUFFER, x.handle, 256, 24), PART(UNIFORM_BUFFER, iota(256).handle, 0, 256), STORAGE(out));
    SHADER(GLSL(
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer X { uint x[]; }; layout(binding = 1) uniform U { uvec4 u[64]; };
        layout(binding = 2) buffer Out { uint y[3][8]; };
        void main() { y[0][ID] = x[ID]; x[ID] = 1; y[1][ID] = u[ID + 12].x; y[2][ID] = atomicAdd(x[ID + 100], 1) * 0; }));
    run(1);
    ALL_EQUAL(out.words, 64, 65, 66, 67, 68, 69, 0, 0, 48, 52, 56, 60, 0, 0, 0, 0);
    FOR(i, 256) EQUAL(x.words[i], i - 64 < 6 ? 1 : i);
}

CASE(images_and_texel_buffers) {
    Buffer x = iota(8), out = zeros(6);
    VkImage image = IMAGE(2D, R32_UINT, {2, 2, 1}, .arrayLayers = 2);
    vkCmdClearColorImage(commands, image, GENERAL, &(VkClearColorValue){.uint32 = {7}}, 1, &(VkImageSubresourceRange)WHOLE_IMAGE);
    barrier();
    VkImageView first = VIEW(image, 2D, R32_UINT, {COLOUR, 0, 1, 0, 1}), second = VIEW(image, 2D, R32_UINT, {COLOUR, 0, 1, 1, 1});
    USE(TEXTURE(STORAGE_IMAGE, first, NULL), TEXTURE(SAMPLED_IMAGE, second, NULL), STORAGE(out),
        TEXELS(STORAGE_TEXEL_BUFFER, CREATE(BufferView, BUFFER_VIEW, NULL, 0, x.handle, VK_FORMAT_R32_UINT, 0, 16)));
    SHADER(GLSL(
        layout(binding = 0, r32ui) uniform uimage2D first; layout(binding = 1) uniform utexture2D second;
        layout(binding = 2) buffer Out { uint y[6]; }; layout(binding = 3, r32ui) uniform uimageBuffer texels;
        void main() {
            imageStore(first, ivec2(0, 2), uvec4(1)); imageAtomicAdd(first, ivec2(2, 1), 1u); imageStore(texels, 4, uvec4(1));
            y = uint[](imageLoad(first, ivec2(2, 0)).x, imageLoad(first, ivec2(-1, 1)).x, texelFetch(second, ivec2(0, -1), 0).x,
                texelFetch(second, ivec2(0), 0).x, imageLoad(texels, 3).x, imageLoad(texels, 5).x);
        }));
    run(1);
    ALL_EQUAL(out.words, 0, 0, 0, 7, 3, 0);
    EQUAL(x.words[4], 4);
}
