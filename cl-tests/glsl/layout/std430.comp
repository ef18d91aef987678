/* trefoil-test 1
[[launch]]
global = [1]
args.Block = "float:iota:28"
args.seen = "zeros:8"
expect.seen = "0 2 4 7 9 13 18 21"
*/

#version 450
// The block is given as raw floats that count up, so each value read is its own offset over four.
struct Pair { float first; vec2 second; };
layout(std430, binding = 1) readonly buffer Block {
    float a;
    vec2 b;
    vec3 c;
    float d;
    float e[2];
    mat2 m;
    Pair pairs[2];
};
layout(binding = 0) buffer Seen { float seen[]; };

void main() {
    float[8] all = float[](a, b.x, c.x, d, e[1], m[1].y, pairs[1].first, pairs[1].second.y);
    for (int k = 0; k < 8; k++) seen[k] = all[k];
}
