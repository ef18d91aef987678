/* trefoil-test 1
[[launch]]
global = [8]
args.y = "zeros:8"
*/

#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Y { int y[]; };
shared int staged[8];

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < 7) staged[i] = 1;
    barrier();
    if (staged[7 - i] > 0) y[i] = 1; // report: uninit
}
