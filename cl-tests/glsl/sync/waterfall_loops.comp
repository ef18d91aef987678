/* trefoil-test 1
# A block that leaves a loop sees only the lanes of its round. After the loop all are together.

[[launch]]
global = [12]
args.x = "3 1 3 2 1 3 3 2 0 2 2 1"
expect.x = "1244 1233 1244 1244 1233 1244 1244 1244 1211 1244 1244 1233"
*/
#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_maximal_reconvergence : require

layout(local_size_x = 12) in;
layout(binding = 0) buffer Keys { uint x[]; };

uint peers_of(uint key) {
    for (;;)
        if (subgroupBroadcastFirst(key) == key) return subgroupAdd(1u);
}

void main() [[maximally_reconverges]] {
    uint key = x[gl_LocalInvocationIndex], count = 0;
    for (;;) {
        if (subgroupBroadcastFirst(key) == key) {
            count = subgroupAdd(1u);
            break;
        }
    }
    x[gl_LocalInvocationIndex] = 100 * subgroupAdd(1u) + 10 * peers_of(key) + count;
}
