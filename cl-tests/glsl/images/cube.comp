/* trefoil-test 1
[[launch]]
global = [6]
args.sky = "r32f:iota:2x2"
args.nearest = "nearest"
args.to = "2 1 1 -2 1 1 1 2 1 1 -2 1 1 1 2 1 1 -2"
args.y = "zeros:6"
expect.y = "0 5 11 13 17 20"
*/

#version 450
// The texels follow from the table of faces in the Vulkan specification.
layout(local_size_x = 6) in;
layout(binding = 0) readonly buffer To { vec3 to[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(binding = 2) uniform textureCube sky;
layout(binding = 3) uniform sampler nearest;

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = textureLod(samplerCube(sky, nearest), to[i], 0).x;
}
