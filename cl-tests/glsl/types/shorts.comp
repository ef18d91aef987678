/* trefoil-test 1
reference = '''
expect["y"] = (x.astype(int) * 3).astype(np.int16) >> 2
expect["packed"] = x.view(np.uint32)
'''

[[launch]]
global = [8]
args.x = "random:8"
args.y = "zeros:8"
args.packed = "zeros:8"
expect.y = """
7356 -1348 7388 4954 -3501 -2684 2501 -642 -1607 1260 -4434 -2519 -7756 -6731 -7188 492"""
expect.packed = """
4177208912 3296230352 2628906436 4238937351 110207564 4074957033 2275159281 1474747024"""
*/

#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { i16vec2 x[]; };
layout(binding = 1) buffer Y { i16vec2 y[]; };
layout(binding = 2) buffer Packed { uint packed[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = x[i] * 3s >> 2;
    packed[i] = pack32(u16vec2(x[i]));
}
