/* trefoil-test 1
reference = '''
def word(values, ty):
    return np.ascontiguousarray(values.astype(ty)).view(np.uint32).ravel()
u, s = np.clip(x, 0, 1), np.clip(x, -1, 1)
expect["words"] = np.stack([word(np.rint(u * 255), "u1"), word(np.rint(s * 127), "i1"), word(np.rint(u[:, :2] * 65535), "u2"), word(np.rint(s[:, 2:] * 32767), "i2"), word(x[:, :2], "f2")], 1)
expect["back"] = np.hstack([np.rint(u * 255) / 255, np.rint(s * 127) / 127, np.rint(s[:, 2:] * 32767) / 32767, x[:, :2].astype("f2")])
'''

[[launch]]
global = [2]
args.x = "0.11 0.91 -0.31 2 -1.5 0.333 0.6 -0.77"
args.words = "zeros:10"
args.back = "zeros:2"
ulps = 1
expect.words = """
4278249500 2144957454 3908377641 2147473490 994586378 10048768 2655791745 1430192128 2641448140
894746112"""
expect.back = """
0.10980392 0.9098039 0.0 1.0 0.11023622 0.9133858 -0.30708662 1.0 -0.310007 1.0 0.10998535
0.91015625 0.0 0.33333334 0.6 0.0 -1.0 0.33070865 0.5984252 -0.77165353 0.5999939 -0.7700125 -1.5
0.3330078"""
*/

#version 450
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer X { vec4 x[]; };
layout(binding = 1) buffer Words { uint words[]; };
layout(binding = 2) buffer Back { mat3x4 back[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec4 v = x[i];
    uint w[5] = uint[](packUnorm4x8(v), packSnorm4x8(v), packUnorm2x16(v.xy), packSnorm2x16(v.zw), packHalf2x16(v.xy));
    for (int k = 0; k < 5; k++) words[5 * i + k] = w[k];
    back[i] = mat3x4(unpackUnorm4x8(w[0]), unpackSnorm4x8(w[1]), unpackSnorm2x16(w[3]), unpackHalf2x16(w[4]));
}
