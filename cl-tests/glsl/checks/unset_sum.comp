/* trefoil-test 1
[[launch]]
global = [4]
args.x = "iota:4"
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer X { float x[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float sum;
    for (uint k = 0; k <= i; k++) sum += k;
    x[i] = sum; // report: uninit
}
