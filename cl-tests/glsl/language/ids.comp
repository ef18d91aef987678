/* trefoil-test 1
reference = '''
z, y, x = np.indices((2, 6, 4)).reshape(3, -1)
expect["seen"] = np.stack([x % 2 + 10 * (y % 3), x // 2 + 10 * (y // 3) + 100 * z, y % 3 * 2 + x % 2, x * 0 + 222], 1)
'''

[[launch]]
global = [4, 6, 2]
args.seen = "zeros:48"
expect.seen = """
0 0 0 222 1 0 1 222 0 1 0 222 1 1 1 222 10 0 2 222 11 0 3 222 10 1 2 222 11 1 3 222 20 0 4 222 21 0
5 222 20 1 4 222 21 1 5 222 0 10 0 222 1 10 1 222 0 11 0 222 1 11 1 222 10 10 2 222 11 10 3 222 10
11 2 222 11 11 3 222 20 10 4 222 21 10 5 222 20 11 4 222 21 11 5 222 0 100 0 222 1 100 1 222 0 101 0
222 1 101 1 222 10 100 2 222 11 100 3 222 10 101 2 222 11 101 3 222 20 100 4 222 21 100 5 222 20 101
4 222 21 101 5 222 0 110 0 222 1 110 1 222 0 111 0 222 1 111 1 222 10 110 2 222 11 110 3 222 10 111
2 222 11 111 3 222 20 110 4 222 21 110 5 222 20 111 4 222 21 111 5 222"""
*/

#version 450
layout(local_size_x = 2, local_size_y = 3) in;
layout(binding = 0) buffer Seen { uvec4 seen[]; };

uint digits(uvec3 v) { return v.x + 10 * v.y + 100 * v.z; }

void main() {
    uvec3 at = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
    seen[(at.z * size.y + at.y) * size.x + at.x] = uvec4(
        digits(gl_LocalInvocationID), digits(gl_WorkGroupID), gl_LocalInvocationIndex, digits(gl_NumWorkGroups));
}
