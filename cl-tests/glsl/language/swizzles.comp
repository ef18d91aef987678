/* trefoil-test 1
reference = '''
v = x.copy()
v[:, [3, 0]] = x[:, [1, 2]]
v[g, g % 4] += 100
expect["y"] = np.where(v > 50, v, v[:, ::-1])
'''

[[launch]]
global = [4]
args.x = "iota:4"
args.y = "zeros:4"
expect.y = "102.0 2.0 1.0 102.0 5.0 105.0 105.0 6.0 9.0 110.0 110.0 10.0 113.0 14.0 13.0 113.0"
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { vec4 x[]; };
layout(binding = 1) buffer Y { vec4 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 v = x[i];
    v.wx = v.yz;
    v[i % 4] += 100;
    y[i] = mix(v.abgr, v, greaterThan(v, vec4(50)));
}
