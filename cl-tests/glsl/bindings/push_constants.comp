/* trefoil-test 1
reference = '''
expect["y"] = np.where(g < n, x * scale + bias[g % 2], 0)
'''

[[launch]]
global = [8]
args.x = "iota:8"
args.y = "zeros:8"
args.n = "6"
args.scale = "0.5"
args.bias = "10 20"
expect.y = "10.0 20.5 11.0 21.5 12.0 22.5 0.0 0.0"
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint n; float scale; vec2 bias; } p;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < p.n) y[i] = x[i] * p.scale + p.bias[i % 2];
}
