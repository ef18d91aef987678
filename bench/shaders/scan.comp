#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) buffer Sums { uint sums[]; };
layout(push_constant) uniform Sizes { uint size; };
shared uint totals[256];

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint sum = subgroupInclusiveAdd(i < size ? x[i] : 0);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) totals[gl_SubgroupID] = sum;
    barrier();
    for (uint before = 0; before < gl_SubgroupID; before++) sum += totals[before];
    sums[i] = sum;
}
