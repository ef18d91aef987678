/* trefoil-test 1
[[launch]]
global = [4]
args.y = "zeros:4"
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Y { int y[]; };
shared int staged[3];

int pick(uint which) {
    int table[3] = int[](y[which], 2, 3);
    return table[which]; // report: oob-read
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    staged[i] = pick(i); // report: oob-write
    barrier();
    y[i] = staged[i % 3];
}
