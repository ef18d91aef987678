/* trefoil-test 1
[[launch]]
global = [4]
args.same = "zeros:4"
expect.same = "0 0 1 0"
*/

#version 450
layout(local_size_x = 4) in;
struct Inner { vec2 at; bool on; };
struct Outer { Inner parts[2]; mat2 turn; };
layout(binding = 0) buffer Same { bool same[]; };

Outer make(uint n) { return Outer(Inner[](Inner(vec2(1), true), Inner(vec2(n), n % 2 == 0)), mat2(n)); }

void main() {
    uint i = gl_GlobalInvocationID.x;
    same[i] = make(i) == make(2);
}
