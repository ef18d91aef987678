/* trefoil-test 1
[[launch]]
global = [2]
args."0.0" = "1 2"
args."1.0" = "10 20"
args."2.5" = "zeros:2"
expect."2.5" = "11 22"
*/

#version 450
layout(local_size_x = 2) in;
layout(set = 0, binding = 0) readonly buffer A { int v[]; } a;
layout(set = 1, binding = 0) readonly buffer B { int v[]; } b;
layout(set = 2, binding = 5) writeonly buffer C { int v[]; } c;
layout(set = 3, binding = 0) buffer Unused { int v[]; } unused;

void main() {
    uint i = gl_GlobalInvocationID.x;
    c.v[i] = a.v[i] + b.v[i];
}
