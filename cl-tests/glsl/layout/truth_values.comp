/* trefoil-test 1
[[launch]]
global = [4]
args."flags.on" = "true"
args."flags.pair" = "false true"
args.picked = "zeros:4"
expect.picked = "0 1 0 1"
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 1) uniform Flags { bool on; bvec2 pair; } flags;
layout(binding = 0) buffer Picked { bool picked[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    picked[i] = flags.on && flags.pair[i % 2];
}
