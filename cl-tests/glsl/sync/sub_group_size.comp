/* trefoil-test 1
[[launch]]
global = [3]
args.y = "zeros:3"
expect.y = "1 1 3 1 1 3 1 1 3"
*/

#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 3) in;
layout(binding = 0) buffer Y { uvec3 y[]; };

// A small work-group does not make its sub-group smaller.
void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = uvec3(gl_SubgroupSize >= 4 && bitCount(gl_SubgroupSize) == 1, gl_NumSubgroups, subgroupAdd(1));
}
