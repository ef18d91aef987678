#version 450
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { uint values[]; };
layout(binding = 1) buffer Out { uint results[]; };

void main() {
    uint bin = values[gl_GlobalInvocationID.x] % 8;
    results[bin] += 1; // Not atomic.
}
