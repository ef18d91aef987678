/* trefoil-test 1
[[launch]]
global = [3, 2]
args.palette = "iota:5"
*/

#version 450
layout(location = 0) out float colour;
layout(binding = 0) readonly buffer Palette { float palette[]; };

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    colour = palette[3 * at.y + at.x]; // report: oob-read
}
