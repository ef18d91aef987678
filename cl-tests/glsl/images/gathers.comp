/* trefoil-test 1
[[launch]]
global = [1]
args.picture = "r32f:iota:4x4"
args.depths = "2x2:0.1 0.4 0.6 0.9"
args.y = "zeros:3"
expect.y = "9 10 6 5 14 15 11 10 0.5 1 7 6"
*/

#version 450
layout(binding = 0) buffer Y { vec4 y[]; };
layout(binding = 1) uniform sampler2D picture;
layout(binding = 2) uniform sampler2DShadow depths;

void main() {
    y[0] = textureGather(picture, vec2(0.5));
    y[1] = textureGatherOffset(picture, vec2(0.5), ivec2(1));
    y[2] = vec4(textureLod(depths, vec3(0.5), 0), textureLod(depths, vec3(0.75, 0.25, 0.3), 0),
                textureLodOffset(picture, vec2(0.375), 0, ivec2(2, 0)).x, textureProjLod(picture, vec3(1.25, 0.75, 2), 0).x);
}
