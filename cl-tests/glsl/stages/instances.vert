/* trefoil-test 1
[[launch]]
global = [3, 2]
offset = [10, 0]
args.corner = "0 0 1 0 0 1"
args.shifts = "5 5 7 7"
expect.gl_Position = "5 5 0 1 6 5 0 1 5 6 0 1 7 7 0 1 8 7 0 1 7 8 0 1"
expect.id = "10 11 12 110 111 112"
expect.gl_PointSize = "2 2 2 2 2 2"
*/

#version 450
layout(location = 0) in vec2 corner;
layout(location = 0) flat out int id;
layout(binding = 0) readonly buffer Shifts { vec2 shifts[]; };

void main() {
    gl_Position = vec4(corner + shifts[gl_InstanceIndex], 0, 1);
    gl_PointSize = 2;
    id = gl_VertexIndex + 100 * gl_InstanceIndex;
}
