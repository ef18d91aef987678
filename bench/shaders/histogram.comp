#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) buffer Bins { uint bins[]; };
layout(push_constant) uniform Sizes { uint size; };
shared uint counts[256];

void main() {
    uint me = gl_LocalInvocationID.x;
    counts[me] = 0;
    barrier();
    for (uint i = gl_GlobalInvocationID.x; i < size; i += gl_NumWorkGroups.x * 256)
        atomicAdd(counts[x[i] & 255], 1);
    barrier();
    atomicAdd(bins[me], counts[me]);
}
