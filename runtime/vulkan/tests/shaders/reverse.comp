#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer In { uint values[]; };
layout(binding = 1) buffer Out { uint results[]; };
shared uint tile[128];

void main() {
    uint id = gl_LocalInvocationIndex;
    tile[id] = values[id]; // No barrier follows.
    results[id] = tile[127 - id];
}
