/* trefoil-test 1
[[launch]]
global = [1]
args.picture = "r32f:iota:4x4"
args.y = "zeros:8"
expect.y = "2.5 7.5 5 12.5 0 3 2 2.5"

[[launch]]
global = [1]
args.picture = "r32f:iota:4x4"
args."picture.levels" = "2"
args.y = "zeros:8"
expect.y = "2.5 2.5 2.5 12.5 0 2 2 2.5"
*/

#version 450
// Level 1 holds 2.5, 4.5, 10.5 and 12.5, and level 2 their mean.
layout(binding = 0) buffer Y { float y[]; };
layout(binding = 1) uniform sampler2D picture;

void main() {
    y[0] = textureLod(picture, vec2(0.25), 1).x;
    y[1] = textureLod(picture, vec2(0.25), 9).x;
    y[2] = textureLod(picture, vec2(0.25), 1.5).x;
    y[3] = texelFetch(picture, ivec2(1), 1).x;
    y[4] = texelFetch(picture, ivec2(2), 1).x;
    y[5] = textureQueryLevels(picture);
    y[6] = textureSize(picture, 1).y;
    y[7] = textureGrad(picture, vec2(0.25), vec2(0.5, 0), vec2(0, 0.25)).x;
}
