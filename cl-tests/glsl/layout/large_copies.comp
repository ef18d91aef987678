/* trefoil-test 1
[[launch]]
global = [1]
args.wide = "iota"
args.tight = "zeros"
args.got = "zeros:3"
expect.got = "300000 3 600000"
*/

#version 450
// A struct of more bytes than a work-item's private memory, copied from one layout to another.
struct Table { int first; ivec2 pairs[300000]; };
layout(binding = 0, std140) readonly buffer Wide { Table wide; };
layout(binding = 1, std430) buffer Tight { Table tight; };
layout(binding = 2) buffer Out { int got[]; };

void main() {
    tight = wide;
    got[0] = tight.first + tight.pairs[149999].y;
    got[1] = tight.pairs[1].x;
    got[2] = tight.pairs[299999].y;
}
