/* trefoil-test 1
[[launch]]
global = [1]
args.Given = "uint:iota:20"
args.seen = "zeros:3"
expect.seen = "2 8 17"
*/

#version 450
layout(std430, binding = 1) readonly buffer Given {
    layout(offset = 8) uint a;
    layout(align = 32) uint b;
    layout(offset = 64) uvec2 c;
};
layout(binding = 0) buffer Seen { uint seen[]; };

void main() {
    seen[0] = a;
    seen[1] = b;
    seen[2] = c.y;
}
