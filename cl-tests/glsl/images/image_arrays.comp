/* trefoil-test 1
# Each plane is an image of its own, as in a video filter. Only the channel that they have is set.
[[launch]]
global = [2, 1, 2]
args."source[0]" = "iota:2x1"
args."source[1]" = "zeros:2x1"
args."target[0]" = "zeros:2x1"
args."target[1]" = "zeros:2x1"
expect."target[0]" = "10 11"
expect."target[1]" = "20 20"
*/

#version 450
layout(local_size_x = 2) in;
layout(binding = 0, r32f) readonly uniform image2D source[2];
layout(binding = 1, r32f) writeonly uniform image2D target[2];

void main() {
    uint plane = gl_WorkGroupID.z;
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 colour;
    colour.x = imageLoad(source[plane], at).x + 10 * (plane + 1);
    imageStore(target[plane], at, colour);
}
