/* trefoil-test 1
reference = '''
expect["y"] = np.stack([np.exp(x), np.exp2(x), np.log(x), np.log2(x), np.sqrt(x), x**-0.5, x**2.5, 0 * x], 1)
'''

[[launch]]
global = [4]
args.x = "0.01 0.75 3 12.5"
args.y = "zeros:4"
tolerance = 2e-6
expect.y = """
1.0100502 1.0069555 -4.6051702 -6.643856 0.1 10.0 1e-05 0.0 2.117 1.6817929 -0.2876821 -0.4150375
0.8660254 1.1547005 0.48713928 0.0 20.085537 8.0 1.0986123 1.5849625 1.7320508 0.57735026 15.588457
0.0 268337.28 5792.6187 2.5257287 3.6438563 3.535534 0.28284273 552.4272 0.0"""
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { mat2x4 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float t = x[i];
    y[i] = mat2x4(exp(t), exp2(t), log(t), log2(t), sqrt(t), inversesqrt(t), pow(t, 2.5), pow(t - t, t));
}
