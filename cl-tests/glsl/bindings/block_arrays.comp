/* trefoil-test 1
[[launch]]
global = [3]
args."parts[0]" = "1 2"
args."parts[1]" = "30 40 50"
args."parts[2]" = "600"
args.last = "zeros:3"
expect.last = "2 50 600"
*/

#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 3) in;
layout(binding = 0) buffer Last { int last[]; };
layout(binding = 1) readonly buffer Part { int v[]; } parts[3];

void main() {
    uint i = gl_GlobalInvocationID.x;
    last[i] = parts[nonuniformEXT(i)].v[parts[nonuniformEXT(i)].v.length() - 1];
}
