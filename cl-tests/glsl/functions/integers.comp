/* trefoil-test 1
reference = '''
expect["y"] = np.stack([abs(x), np.sign(x), np.clip(x, -3, 4), np.minimum(x.view(np.uint32), 9)], 1)
'''

[[launch]]
global = [4]
args.x = "-7 0 3 12"
args.y = "zeros:4"
expect.y = "7 -1 -3 9 0 0 0 0 3 1 3 3 12 1 4 9"
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) buffer Y { ivec4 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = ivec4(abs(x[i]), sign(x[i]), clamp(x[i], -3, 4), min(uint(x[i]), 9u));
}
