/* trefoil-test 1
reference = '''
expect["particles.position"] = position + velocity * step
expect["particles.age"] = age + 1
'''

[[launch]]
global = [6]
args."particles.position" = "random:6"
args."particles.velocity" = "random:6"
args."particles.age" = "1 2 3 4 5 6"
args.step = "0.25"
tolerance = 1e-6
expect."particles.position" = """
0.57830167 0.82328624 1.0167372 0.5536528 0.96507335 0.3210702 0.31410736 0.4399965 0.5078818
0.630911 1.0517895 1.0552151 0.16838394 0.6507662 0.8884739 0.991446 0.53337425 0.12074791"""
expect."particles.age" = "2 3 4 5 6 7"
*/

#version 450
layout(local_size_x = 2) in;
struct Particle { vec3 position; uint age; vec3 velocity; };
layout(binding = 0) buffer State { Particle particles[]; };
layout(push_constant) uniform Time { float step; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    Particle one = particles[i];
    one.position += one.velocity * step;
    one.age++;
    particles[i] = one;
}
