/* trefoil-test 1
[[launch]]
global = [8]
args.y = "zeros:8"
*/

#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Y { int y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < 5) {
        barrier(); // report: barrier-divergence
    }
    y[i] = 1;
}
