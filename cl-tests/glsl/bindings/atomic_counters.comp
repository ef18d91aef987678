/* trefoil-test 1
[[launch]]
global = [40]
args.evens = "0"
args.left = "100"
expect.evens = "20"
expect.left = "60"
*/

#version 430
layout(local_size_x = 8) in;
layout(binding = 0) uniform atomic_uint evens;
layout(binding = 0, offset = 4) uniform atomic_uint left;

void main() {
    if (gl_GlobalInvocationID.x % 2 == 0) atomicCounterIncrement(evens);
    atomicCounterDecrement(left);
}
