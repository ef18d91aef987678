/* trefoil-test 1
reference = '''
A, B = a.transpose(0, 2, 1), b.transpose(0, 2, 1)
expect["products"] = (A @ B).transpose(0, 2, 1) * 2
expect["rows"] = np.einsum("nr,nrc->nc", v, A)
expect["outers"] = v[:, None, :] * np.array([1, 2, 3])[:, None] * a + a
'''

[[launch]]
global = [2]
args.a = "random:2"
args.b = "random:2"
args.v = "random:2"
args.products = "zeros:2"
args.rows = "zeros:2"
args.outers = "zeros:2"
tolerance = 1e-6
expect.products = """
0.654092 0.28961375 1.0356984 0.70467454 1.1257211 1.4716986 0.459981 1.7538353 1.8799809 2.1597083
2.1433737 2.2866414 2.4880986 2.8016903 0.9359822 1.2126459"""
expect.rows = "0.18696448 0.25818023 0.16360289 0.70641094 0.21251212 0.6537977"
expect.outers = """
0.10178798 1.0656575 1.0625155 0.01843806 0.82031566 0.03921006 1.3075925 1.1422434 0.4572615
0.5369363 2.204831 1.3169602"""
*/

#version 450
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer A { mat3x2 a[]; };
layout(binding = 1) readonly buffer B { mat4x3 b[]; };
layout(binding = 2) readonly buffer V { vec2 v[]; };
layout(binding = 3) buffer Products { mat4x2 products[]; };
layout(binding = 4) buffer Rows { vec3 rows[]; };
layout(binding = 5) buffer Outers { mat3x2 outers[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    products[i] = a[i] * b[i] * 2;
    rows[i] = v[i] * a[i];
    outers[i] = matrixCompMult(outerProduct(v[i], vec3(1, 2, 3)), a[i]) + a[i];
}
