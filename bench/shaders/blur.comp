#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Sharp { float sharp[]; };
layout(binding = 1) buffer Blurred { float blurred[]; };
layout(push_constant) uniform Sizes { uint size; };
const float WEIGHTS[5] = float[](0.0625, 0.25, 0.375, 0.25, 0.0625);

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    float sum = 0;
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            ivec2 near = clamp(at + ivec2(x, y), 0, int(size) - 1);
            sum += WEIGHTS[x + 2] * WEIGHTS[y + 2] * sharp[near.y * size + near.x];
        }
    }
    blurred[at.y * size + at.x] = sum;
}
