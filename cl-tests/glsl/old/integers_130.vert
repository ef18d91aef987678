/* trefoil-test 1
[[launch]]
global = [3]
args.bits = "5 6 7"
args.gl_Color = "1 2 3 4"
expect.picked = "10 3 9"
expect.gl_FrontColor = "2 4 6 8 2 4 6 8 2 4 6 8"
*/

#version 130
in uint bits;
flat out uint picked;
flat out vec4 gl_FrontColor;

// Only 140 has this built in.
mat2 inverse(mat2 m) { return 2.0 * m; }

void main() {
    switch (gl_VertexID) {
    case 0: picked = bits << 1; break;
    case 1: picked = bits >> 1; break;
    default: picked = bits + uint(round(1.75));
    }
    gl_FrontColor = gl_Color * inverse(mat2(1))[0][0];
}
