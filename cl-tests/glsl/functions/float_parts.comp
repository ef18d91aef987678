/* trefoil-test 1
reference = '''
fraction, exponent = np.frexp(x)
expect["y"] = np.stack([*np.modf(x), fraction, exponent, np.ldexp(x, 3), np.isinf(x * 2.0**1000 * 2.0**20)], 1)
'''

[[launch]]
global = [4]
args.x = "-2.75 0.1 1000.5 6"
args.y = "zeros:4"
expect.y = """
-0.75 -2.0 -0.6875 2.0 -22.0 0.0 0.1 0.0 0.8 -3.0 0.8 0.0 0.5 1000.0 0.9770508 10.0 8004.0 1.0 0.0
6.0 0.75 3.0 48.0 0.0"""
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { mat3x2 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float whole;
    int exponent;
    float rest = modf(x[i], whole), fraction = frexp(x[i], exponent);
    y[i] = mat3x2(rest, whole, fraction, exponent, ldexp(x[i], 3), isinf(ldexp(x[i], 124)));
}
