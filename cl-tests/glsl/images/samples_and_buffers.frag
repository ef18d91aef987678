/* trefoil-test 1
[[launch]]
global = [2, 1]
args.samples = "iota:2x1x2"
args.texels = "iota:2"
args."tiles[2]" = "1x1:100 100 100 100"
expect.colour = "112 114 116 118 116 118 120 122"
*/

#version 450
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2DMS samples;
layout(binding = 1) uniform samplerBuffer texels;
// Only the element that is read needs an image.
layout(binding = 2) uniform sampler2D tiles[4];

void main() {
    colour = texelFetch(samples, ivec2(gl_FragCoord.xy), 1) + texelFetch(texels, 1) + texture(tiles[2], vec2(0));
}
