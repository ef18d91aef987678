/* trefoil-test 1
reference = '''
m = x + 2 * np.eye(4)
expect["fours"], expect["threes"], expect["twos"] = (np.linalg.inv(m[:, :n, :n]) for n in (4, 3, 2))
expect["volumes"] = np.stack([np.linalg.det(m[:, :n, :n]) for n in (4, 3, 2)], 1)
'''

[[launch]]
global = [2]
args.x = "random:2"
args.fours = "zeros:2"
args.threes = "zeros:2"
args.twos = "zeros:2"
args.volumes = "zeros:2"
tolerance = 2e-6
expect.fours = """
0.5780501 -0.19888201 -0.06994034 -0.07723378 -0.2253807 0.5001542 0.07814614 -0.16847815
-0.14349534 0.08049182 0.41110379 -0.15335084 0.059921883 -0.12748949 -0.16220638 0.52648205
0.3694961 -0.032798074 -0.0068140496 -0.040412523 -0.048294917 0.42310977 -0.007774522 0.0042933817
-0.052966908 -0.15117152 0.49901113 -0.041362576 -0.069403745 -0.0102086 -0.087401934 0.36147487"""
expect.threes = """
0.5868405 -0.21758446 -0.09373567 -0.20620526 0.4593566 0.02623889 -0.1260416 0.043357365 0.36385718
0.36173686 -0.033939388 -0.016585497 -0.04747058 0.423231 -0.006736414 -0.06090859 -0.15233967
0.48900998"""
expect.twos = """
0.5543701 -0.20641488 -0.197116 0.45622995 0.35967106 -0.039106213 -0.04830963 0.42113245"""
expect.volumes = "24.59651 12.94962 4.711812 37.82081 13.671272 6.6853886"
*/

#version 450
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer X { mat4 x[]; };
layout(binding = 1) buffer Fours { mat4 fours[]; };
layout(binding = 2) buffer Threes { mat3 threes[]; };
layout(binding = 3) buffer Twos { mat2 twos[]; };
layout(binding = 4) buffer Volumes { vec3 volumes[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    mat4 m = x[i] + mat4(2);
    fours[i] = inverse(m);
    threes[i] = inverse(mat3(m));
    twos[i] = inverse(mat2(m));
    volumes[i] = vec3(determinant(m), determinant(mat3(m)), determinant(mat2(m)));
}
