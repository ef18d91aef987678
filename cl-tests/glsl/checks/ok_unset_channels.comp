/* trefoil-test 1
# The channels that the image lacks need no value.
[[launch]]
global = [1]
args.target = "zeros:1x1"
expect.target = "51"
*/

#version 450
layout(local_size_x = 1) in;
layout(binding = 0, r8) writeonly uniform image2D target;

void main() {
    vec4 colour;
    colour.x = 0.2;
    imageStore(target, ivec2(0), colour);
}
