#version 450
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { uint values[]; };
layout(binding = 1) buffer Out { uint results[]; };

void main() {
    if (gl_GlobalInvocationID.x == 7)
        results[0] = values[7] + results[values[1] + 7]; // One past the end.
}
