#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Sums { float sums[]; };
layout(push_constant) uniform Sizes { uint size; };
shared float partial[256];

void main() {
    uint i = gl_GlobalInvocationID.x, me = gl_LocalInvocationID.x;
    partial[me] = i < size ? x[i] : 0;
    for (uint step = 128; step > 0; step /= 2) {
        barrier();
        if (me < step) partial[me] += partial[me + step];
    }
    if (me == 0) sums[gl_WorkGroupID.x] = partial[0];
}
