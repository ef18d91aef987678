/* trefoil-test 1
reference = '''
unit = x / np.linalg.norm(x, axis=1, keepdims=True)
expect["y"] = unit + np.modf(x * 1e6)[0] * 1e-6 + x.sum(1, keepdims=True) / 3
'''

[[launch]]
global = [4]
args.x = "random:4"
args.y = "zeros:4"
tolerance = 1e-14
expect.y = """
0.6718064165410091 1.422320384523795 0.9764052325528756 1.337346363524408 1.4567118437960556
1.2223722578917542 0.6006347529520661 1.3978621579954056 1.0972335139255476 0.6475842853696592
1.3200750849303011 1.3497076278314544"""
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { dvec3 x[]; };
layout(binding = 1) buffer Y { dvec3 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = normalize(x[i]) + fract(x[i] * 1e6lf) * 1e-6lf + dot(x[i], dvec3(1)) / 3;
}
