/* trefoil-test 1
[[launch]]
global = [8]
args.x = "iota:8"
args.y = "zeros:7"
expect.y = "1 2 3 4 5 6 7"
*/

#version 450
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) buffer Y { int y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    int next = x[i + 1]; // report: oob-read
    y[i] = next; // report: oob-write
}
