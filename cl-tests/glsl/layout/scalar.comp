/* trefoil-test 1
[[launch]]
global = [4]
args.Block = "float:iota:22"
args.seen = "zeros:4"
expect.seen = "10 11 12 13 14 15 16 17 18 19 20 21"
expect.a = "0"
*/

#version 450
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 4) in;
// Nothing is padded: one float, nine for the matrix, and then three for each point.
layout(scalar, binding = 0) readonly buffer Block { float a; mat3 m; vec3 points[]; };
layout(scalar, binding = 1) buffer Seen { vec3 seen[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    seen[i] = points[i];
}
