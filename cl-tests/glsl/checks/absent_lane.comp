/* trefoil-test 1
[[launch]]
global = [4]
args.y = "zeros:4"
*/

#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Y { uint y[]; };

void main() {
    uint i = gl_LocalInvocationIndex;
    if (i < 2) {
        y[i] = subgroupAdd(i);
        y[i] += subgroupShuffle(i, 3); // report: sub-group-divergence
    }
}
