/* trefoil-test 1
[[launch]]
global = [1]
args.Source = "iota"
args.Target = "zeros"
expect.Target = "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17"
*/

#version 450
struct Item { float weights[3]; mat2 turn; vec2 place; };
layout(std140, binding = 0, row_major) uniform Source { Item from[2]; };
layout(std430, binding = 1) buffer Target { Item to[2]; };

void main() {
    Item held[2] = from;
    to = held;
}
