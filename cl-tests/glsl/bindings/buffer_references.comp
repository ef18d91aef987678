/* trefoil-test 1
[[launch]]
global = [4]
args.from = "iota:5"
args.to = "zeros:4"
expect.to = "1 3 5 7"
*/

#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 4) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Ints { int v[]; };
layout(push_constant) uniform Pointers { Ints from; Ints to; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    Ints next = Ints(uint64_t(from) + 4);
    to.v[i] = from.v[i] + next.v[i];
}
