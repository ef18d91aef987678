#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(constant_id = 0) const float GAIN = 1;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer Counts { uint kept; uint extra[]; };
layout(push_constant, row_major) uniform Turn { mat2 turn; };

void main() {
    vec2 at = inverse(turn) * uv;
    if (at.x > 0.5) discard;
    atomicAdd(kept, extra.length());
    colour = vec4(texture(picture, at).xy * GAIN, at);
}
