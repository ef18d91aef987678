/* trefoil-test 1
reference = '''
expect["sums"] = (a.astype(int) + b).astype(np.uint8)
expect["wide"] = b.astype(int).sum(1) + a.astype(int).sum(1)
'''

[[launch]]
global = [8]
args.a = "random:8"
args.b = "random:8"
args.sums = "zeros:8"
args.wide = "zeros:8"
expect.sums = """
53 66 234 96 5 93 156 79 12 76 208 56 57 200 195 187 29 246 50 25 157 124 20 118 117 16 84 186 127
186 121 187"""
expect.wide = "705 589 608 639 606 419 403 365"
*/

#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer A { u8vec4 a[]; };
layout(binding = 1) readonly buffer B { i8vec4 b[]; };
layout(binding = 2) buffer Sums { u8vec4 sums[]; };
layout(binding = 3) buffer Wide { int wide[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    sums[i] = a[i] + u8vec4(b[i]);
    ivec4 both = ivec4(a[i]) + ivec4(b[i]);
    wide[i] = both.x + both.y + both.z + both.w;
}
