/* trefoil-test 1
reference = '''
expect["sums"] = (x % 1000).reshape(-1, 64).sum(1)
'''

[[launch]]
global = [192]
args.x = "random:192"
args.sums = "zeros:3"
expect.sums = "28765 31684 31620"
*/

#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) buffer Sums { uint sums[]; };
shared uint partial[64];

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint me = gl_LocalInvocationID.x;
    partial[me] = x[i] % 1000;
    for (uint step = 32; step > 0; step /= 2) {
        barrier();
        if (me < step) partial[me] += partial[me + step];
    }
    if (me == 0) sums[gl_WorkGroupID.x] = partial[0];
}
