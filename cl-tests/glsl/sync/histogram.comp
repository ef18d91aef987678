/* trefoil-test 1
reference = '''
expect["bins"] = np.bincount(x % 8, minlength=8)
'''

[[launch]]
global = [128]
args.x = "random:128"
args.bins = "zeros:8"
expect.bins = "17 13 9 12 14 16 27 20"
*/

#version 450
#extension GL_EXT_null_initializer : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) buffer Bins { uint bins[]; };
shared uint counts[8] = {};

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint me = gl_LocalInvocationIndex;
    atomicAdd(counts[x[i] % 8], 1);
    barrier();
    if (me < 8) atomicAdd(bins[me], counts[me]);
}
