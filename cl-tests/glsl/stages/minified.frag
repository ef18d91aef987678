/* trefoil-test 1
[[launch]]
global = [2, 2]
args.picture = "r32f:iota:4x4"
args.uv = "grid"
expect.colour = "2.5 7.5 1 4.5 7.5 1 10.5 7.5 1 12.5 7.5 1"
*/

#version 450
// Each pixel covers two texels by two, which is level 1.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec3 colour;
layout(binding = 0) uniform sampler2D picture;

void main() {
    colour = vec3(texture(picture, uv).x, texture(picture, uv, 1).x, textureQueryLod(picture, uv).x);
}
