/* trefoil-test 1
[[launch]]
global = [4]
args.data = "zeros:3"
*/

#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;
layout(buffer_reference) buffer Ints { int v[]; };
layout(push_constant) uniform Pointers { Ints data; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    data.v[i] = 1; // report: oob-write
}
