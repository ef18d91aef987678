/* trefoil-test 1
[[launch]]
global = [2]
args.first = "1 2"
args.second = "30 40"
args.factor = "3"
args.sum = "zeros:2"
expect.sum = "93 126"
*/

#version 430 compatibility
layout(local_size_x = 2) in;
layout(shared) uniform Settings { int factor; };
layout(packed) buffer First { int first[]; };
buffer Second { int second[]; };
layout(binding = 0) buffer Sum { int sum[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    sum[i] = (first[i] + second[i]) * factor;
}
