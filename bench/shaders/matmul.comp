#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) buffer C { float c[]; };
layout(push_constant) uniform Sizes { uint size; };
shared float left[16][16], right[16][16];

void main() {
    uvec2 at = gl_GlobalInvocationID.xy, me = gl_LocalInvocationID.xy;
    float sum = 0;
    for (uint start = 0; start < size; start += 16) {
        left[me.y][me.x] = a[at.y * size + start + me.x];
        right[me.y][me.x] = b[(start + me.y) * size + at.x];
        barrier();
        for (uint k = 0; k < 16; k++) sum += left[me.y][k] * right[k][me.x];
        barrier();
    }
    c[at.y * size + at.x] = sum;
}
