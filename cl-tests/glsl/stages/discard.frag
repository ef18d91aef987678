/* trefoil-test 1
[[launch]]
global = [4, 2]
args.colour = "-1"
args.kept = "0"
expect.colour = "-1 1 -1 3 10 -1 12 -1"
expect.kept = "4"
expect.gl_FragDepth = "0 0.5 0 0.5 0.5 0 0.5 0"
*/

#version 450
layout(location = 0) out int colour;
layout(binding = 0) buffer Count { int kept; };

int shade(ivec2 at) {
    if ((at.x + at.y) % 2 == 0) discard;
    return at.x + 10 * at.y;
}

void main() {
    gl_FragDepth = 0.5;
    colour = shade(ivec2(gl_FragCoord.xy));
    atomicAdd(kept, 1);
}
