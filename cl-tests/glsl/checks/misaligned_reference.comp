/* trefoil-test 1
[[launch]]
global = [1]
args.data = "zeros:4"
*/

#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_ARB_gpu_shader_int64 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Ints { int v[]; };
layout(push_constant) uniform Pointers { Ints data; };

void main() {
    Ints shifted = Ints(uint64_t(data) + 2);
    shifted.v[0] = 1; // report: misaligned
}
