#version 450
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { uint values[]; };
layout(binding = 1) buffer Out { uint results[]; };

void main() {
    while (values[0] != 1)
        atomicAdd(results[0], 1);
}
