/* trefoil-test 1
reference = '''
expect["y"] = np.sqrt(x) * 3 + np.exp(x[:, ::-1])
expect["rounded"] = np.float32([1 + 2**-11, 1 + 3 * 2**-11, 65519, 1e-7]).astype(np.float16)
'''

[[launch]]
global = [4]
args.x = "random:4"
args.y = "zeros:4"
args.exact = "1.00048828125 1.00146484375 65519 1e-7"
args.rounded = "zeros:4"
ulps = 2
expect.y = "3.803 4.117 4.24 4.25 4.734 4.88 3.36 4.03"
expect.rounded = "1.0 1.002 6.55e+04 1e-07"
*/

#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { f16vec2 x[]; };
layout(binding = 1) readonly buffer Exact { float exact[]; };
layout(binding = 2) buffer Y { f16vec2 y[]; };
layout(binding = 3) buffer Rounded { float16_t rounded[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = sqrt(x[i]) * 3.0hf + exp(x[i].yx);
    rounded[i] = float16_t(exact[i]);
}
