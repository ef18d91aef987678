/* trefoil-test 1
[[launch]]
global = [2]
args."tiles[0]" = "r32ui:1x1x2:3 4"
args."tiles[1]" = "r8ui:1x1x2:50 60"
args.y = "zeros:2"
expect.y = "7 110"
*/

#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 2) in;
layout(binding = 0) buffer Y { uint y[]; };
layout(binding = 1) uniform usampler2DArray tiles[2];

uint layer(usampler2DArray tile, float which) { return textureLod(tile, vec3(0.5, 0.5, which), 0).x; }

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = layer(tiles[nonuniformEXT(i)], 0) + layer(tiles[nonuniformEXT(i)], 1.2);
}
