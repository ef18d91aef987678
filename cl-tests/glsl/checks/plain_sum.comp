/* trefoil-test 1
[[launch]]
global = [16]
args.total = "0"
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Sum { uint total; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    total += i; // report: race
}
