/* trefoil-test 1
[[launch]]
global = [3]
args.y = "zeros:3"
expect.y = "11 22 13"
*/

#version 450
layout(local_size_x = 3) in;
layout(binding = 0) buffer Y { float y[]; };
struct Pair { float low, high; };
float table[3] = float[](1, 2, 3);
Pair pairs[2] = Pair[](Pair(5, 10), Pair(15, 20));

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = table[i] + pairs[i % 2].high;
}
