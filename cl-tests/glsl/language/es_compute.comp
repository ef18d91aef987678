/* trefoil-test 1
reference = '''
expect["y"] = x * x + by
'''

[[launch]]
global = [4]
args.x = "iota:4"
args.y = "zeros:4"
args.by = "0.5"
expect.y = "0.5 1.5 4.5 9.5"
*/

#version 310 es
precision mediump float;
layout(local_size_x = 4) in;
uniform highp float by;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = x[i] * x[i] + by;
}
