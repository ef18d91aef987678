#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 8) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
layout(push_constant) uniform Arguments { Words target; };

void main() {
    target.words[gl_GlobalInvocationID.x] = 1;
}
