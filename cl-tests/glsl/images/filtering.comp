/* trefoil-test 1
[[launch]]
global = [4]
args.picture = "r32f:2x2:0 4 8 12"
args.at = "0.5 0.5 0.375 0.25 0 0.25 1.25 0.75"
args.y = "zeros:4"
expect.y = "6 1 2 8"

[[launch]]
global = [4]
args.picture = "r32f:2x2:0 4 8 12"
args."picture.sampler" = "clamp"
args.at = "0.5 0.5 0.375 0.25 0 0.25 1.25 0.75"
args.y = "zeros:4"
expect.y = "6 1 0 12"

[[launch]]
global = [4]
args.picture = "r32f:2x2:1 4 8 12"
args."picture.sampler" = "nearest mirror"
args.at = "0.6 0.6 0.4 0.2 -0.1 0.2 1.2 0.7"
args.y = "zeros:4"
expect.y = "12 1 1 12"

[[launch]]
global = [4]
args.picture = "r32f:2x2:1 4 8 12"
args."picture.sampler" = "nearest border"
args.at = "0.6 0.6 0.4 0.2 -0.1 0.2 1.2 0.7"
args.y = "zeros:4"
expect.y = "12 1 0 0"
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer At { vec2 at[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(binding = 2) uniform sampler2D picture;

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = texture(picture, at[i]).x;
}
