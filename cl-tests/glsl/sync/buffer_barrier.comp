/* trefoil-test 1
reference = '''
expect["x"] = x.reshape(-1, 8)[:, ::-1] * 2
'''

[[launch]]
global = [16]
args.x = "iota:16"
args.staged = "zeros:16"
expect.x = "14 12 10 8 6 4 2 0 30 28 26 24 22 20 18 16"
*/

#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer X { int x[]; };
layout(binding = 1) coherent buffer Staged { int staged[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    staged[i] = x[i] * 2;
    memoryBarrierBuffer();
    barrier();
    x[i] = staged[i ^ 7];
}
