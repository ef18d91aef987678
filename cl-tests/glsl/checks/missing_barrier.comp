/* trefoil-test 1
[[launch]]
global = [64]
args.y = "iota:64"
*/

#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Y { int y[]; };
shared int staged[64];

void main() {
    uint i = gl_GlobalInvocationID.x;
    staged[i] = 0;
    barrier();
    staged[i] = y[i];
    y[i] = staged[63 - i]; // report: race
}
