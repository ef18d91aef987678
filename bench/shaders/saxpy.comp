#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Y { float y[]; };
layout(binding = 2) buffer Sum { float sum[]; };
layout(push_constant) uniform Sizes { uint size; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < size) sum[i] = 2.5 * x[i] + y[i];
}
