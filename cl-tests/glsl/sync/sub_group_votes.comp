/* trefoil-test 1
reference = '''
odd = x % 2 == 1
expect["y"] = np.stack([odd.cumsum() - odd, 0 * g + (odd << g).sum(), np.where(odd, x[odd][0], 0), 0 * g + 5], 1)
'''

[[launch]]
global = [8]
args.x = "2 3 5 8 13 20 34 55"
args.y = "zeros:8"
expect.y = "0 150 0 5 0 150 3 5 1 150 3 5 2 150 0 5 2 150 3 5 3 150 0 5 3 150 0 5 3 150 3 5"
*/

#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) buffer Y { uvec4 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    bool odd = x[i] % 2 == 1;
    uvec4 ballot = subgroupBallot(odd);
    uint first = 0;
    if (odd) first = subgroupBroadcastFirst(x[i]);
    uint votes = uint(subgroupAny(odd)) + 2 * uint(subgroupAll(odd)) + 4 * uint(subgroupAllEqual(x[0]));
    y[i] = uvec4(subgroupBallotExclusiveBitCount(ballot), ballot.x, first, votes);
}
