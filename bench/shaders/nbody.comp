#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) buffer Forces { vec4 forces[]; };
layout(push_constant) uniform Sizes { uint size; };

void main() {
    vec3 here = bodies[gl_GlobalInvocationID.x].xyz, force = vec3(0);
    for (uint other = 0; other < size; other++) {
        vec3 apart = bodies[other].xyz - here;
        float nearness = inversesqrt(dot(apart, apart) + 0.01);
        force += apart * (bodies[other].w * nearness * nearness * nearness);
    }
    forces[gl_GlobalInvocationID.x] = vec4(force, 0);
}
