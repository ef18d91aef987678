/* trefoil-test 1
spec = { 0 = "4", 1 = "4", DEPTH = "12" }
reference = '''
expect["c"] = a.reshape(8, 12) @ b.reshape(12, 8)
'''

[[launch]]
global = [8, 8]
args.a = "random:96"
args.b = "random:96"
args.c = "zeros:64"
args.columns = "8"
ulps = 1
expect.c = """
3.598 3.691 2.787 3.318 2.973 2.762 2.328 2.418 2.992 3.705 1.894 3.713 2.791 3.018 3.06 3.379 3.646
4.043 2.781 3.71 3.15 3.266 2.963 2.99 2.717 3.277 2.371 3.426 2.88 2.412 2.24 2.672 3.86 3.959 2.73
4.11 3.55 2.904 2.611 2.951 4.145 4.543 3.033 4.504 3.654 3.318 3.19 3.408 3.7 4.56 2.441 4.2 3.363
3.223 2.957 3.547 3.475 3.537 1.635 3.04 2.62 3.084 2.834 2.926"""
*/

#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const uint DEPTH = 1;
const uint TILE = gl_WorkGroupSize.x;
layout(binding = 0) readonly buffer A { float16_t a[]; };
layout(binding = 1) readonly buffer B { float16_t b[]; };
layout(binding = 2) buffer C { float16_t c[]; };
layout(push_constant) uniform Sizes { uint columns; };
shared float16_t left[TILE][TILE], right[TILE][TILE];

void main() {
    uvec2 at = gl_GlobalInvocationID.xy, me = gl_LocalInvocationID.xy;
    float sum = 0;
    for (uint start = 0; start < DEPTH; start += TILE) {
        left[me.y][me.x] = a[at.y * DEPTH + start + me.x];
        right[me.y][me.x] = b[(start + me.y) * columns + at.x];
        barrier();
        for (uint k = 0; k < TILE; k++) sum += float(left[me.y][k]) * float(right[k][me.x]);
        barrier();
    }
    c[at.y * columns + at.x] = float16_t(sum);
}
