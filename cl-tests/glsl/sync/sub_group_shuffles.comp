/* trefoil-test 1
reference = '''
expect["y"] = np.stack([x[7 - g], x[g ^ 2], np.repeat(x.reshape(2, 4, 2).max(1), 4, 0), x[g ^ 3] + x[g & 4 | 1]], 1)
'''

[[launch]]
global = [8]
args.x = "random:8"
args.y = "zeros:8"
ulps = 1
expect.y = """
0.8537746 0.3433568 0.9287736 0.6120877 0.9287736 0.98696285 0.53455603 1.7544265 0.1755662
0.5297336 0.05090165 0.98696285 0.9287736 0.98696285 1.4124279 1.3795513 0.90980554 0.9487647
0.14966989 0.9725881 0.9287736 0.98696285 0.96730876 1.5349271 0.6339814 0.025651097 0.48365438
0.76746356 0.9287736 0.98696285 0.63332427 1.7400517 0.05090165 0.98696285 0.1755662 0.5297336
0.90980554 0.9487647 1.7635801 1.2921214 0.9287736 0.6120877 0.8537746 0.3433568 0.90980554
0.9487647 1.0853717 1.4784982 0.48365438 0.76746356 0.6339814 0.025651097 0.90980554 0.9487647
1.8196111 1.8975294 0.14966989 0.9725881 0.90980554 0.9487647 0.90980554 0.9487647 1.543787
0.9744158"""
*/

#version 450
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { vec2 x[]; };
layout(binding = 1) buffer Y { mat4x2 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec2 v = x[i];
    y[i] = mat4x2(subgroupShuffle(v, 7 - i), subgroupShuffleXor(v, 2), subgroupClusteredMax(v, 4),
                  subgroupQuadSwapDiagonal(v) + subgroupQuadBroadcast(v, 1));
}
