/* trefoil-test 1
[[launch]]
global = [2]
args.turn = "0 1 -1 0 2 0 0 2"
args.point = "3 4"
expect."result.moved" = "-4 3 6 8"
expect."result.id" = "0 1"
*/

#version 330 core
in mat2 turn;
in vec2 point;
in vec4 unused;
out Result { vec2 moved; flat int id; } result;

void main() {
    result.moved = turn * point;
    result.id = gl_VertexID + gl_InstanceID;
}
