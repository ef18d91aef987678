/* trefoil-test 1
[[launch]]
global = [5]
args.groups = "0"
expect.groups = "24"
*/

#version 450
// The launch is rounded up to two groups, and has the second side that they need.
layout(local_size_x = 4, local_size_y = 3) in;
layout(binding = 0) buffer Count { uint groups; };

void main() { atomicAdd(groups, 1); }
