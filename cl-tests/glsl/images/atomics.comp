/* trefoil-test 1
reference = '''
expect["counts"] = np.bincount(x % 6, minlength=6)
'''

[[launch]]
global = [64]
args.x = "random:64"
args.counts = "zeros:3x2"
expect.counts = "9 12 12 9 14 8"
*/

#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1, r32ui) uniform uimage2D counts;

void main() {
    uint i = gl_GlobalInvocationID.x;
    imageAtomicAdd(counts, ivec2(x[i] % 3, x[i] % 6 / 3), 1);
}
