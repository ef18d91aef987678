#version 450
layout(local_size_x = 8) in;
layout(binding = 0, r32ui) uniform writeonly uimage2D picture;

void main() {
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), uvec4(1));
}
