/* trefoil-test 1
[[launch]]
global = [1]
args.target = "zeros:1x1"
*/

#version 450
layout(local_size_x = 1) in;
layout(binding = 0, rg8) writeonly uniform image2D target;

void main() {
    vec4 colour;
    colour.x = 0.2;
    imageStore(target, ivec2(0), colour); // report: uninit
}
