/* trefoil-test 1
reference = '''
expect["y"] = (np.array([[1, 2, 3], [4, 5, 6], [7, 8, 9]]).T @ axis) * 2 + weights[g, None] * 4 + 100
'''

[[launch]]
global = [2]
args.turn = "1 2 3 4 5 6 7 8 9"
args.axis = "1 0 -1"
args.weights = "0.5 0.25"
args."light.power" = "4"
args."light.on" = "true"
args.y = "zeros:2"
expect.y = "90.0 90.0 90.0 89.0 89.0 89.0"
*/

#version 430
layout(local_size_x = 2) in;
struct Light { bool on; float power; };
uniform mat3 turn;
uniform vec3 axis;
uniform float weights[2];
uniform Light light;
uniform float gain = 2.0;
uniform bool lifted = true;
uniform int unused;
buffer Result { vec3 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = turn * axis * gain + (light.on ? weights[i] * light.power : 0.0) + (lifted ? 100 : 0);
}
