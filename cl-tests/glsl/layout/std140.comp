/* trefoil-test 1
[[launch]]
global = [1]
args.Block = "float:iota:40"
args.seen = "zeros:9"
expect.seen = "0 2 4 7 8 12 21 28 33"
*/

#version 450
// The block is given as raw floats that count up, so each value read is its own offset over four.
struct Pair { float first; vec2 second; };
layout(std140, binding = 1) uniform Block {
    float a;
    vec2 b;
    vec3 c;
    float d;
    float e[2];
    mat2 m;
    Pair pairs[2];
    ivec2 gap;
};
layout(binding = 0) buffer Seen { float seen[]; };

void main() {
    float[9] all = float[](a, b.x, c.x, d, e[0], e[1], m[1].y, pairs[1].first, intBitsToFloat(gap.y));
    for (int k = 0; k < 9; k++) seen[k] = all[k];
}
