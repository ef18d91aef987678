#version 430
layout(local_size_x = 4) in;
buffer Numbers { uint x[]; };
uniform uint other;

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint a = x[i], b = other;
    while (b != 0) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    x[i] = a;
}
