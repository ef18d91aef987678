#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) buffer Counts { uint counts[]; };
layout(push_constant) uniform Sizes { uint size; };

// `precise`, since one rounding can change a count by any amount.
void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    precise vec2 c = vec2(at) * (3.0 / 1024) - vec2(2.25, 1.5), z = vec2(0);
    uint count = 0;
    for (; count < 256; count++) {
        precise vec2 squares = z * z;
        if (squares.x + squares.y > 4) break;
        z = vec2(squares.x - squares.y, 2 * z.x * z.y) + c;
    }
    counts[at.y * size + at.x] = count;
}
