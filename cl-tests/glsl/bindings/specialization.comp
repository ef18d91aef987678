/* trefoil-test 1
spec = { 0 = "6", 2 = "0.5", NEGATE = "true" }
reference = '''
expect["y"] = -(g * 0.5 + 12 + 7)
'''

[[launch]]
global = [12]
args.y = "zeros:12"
expect.y = "-19.0 -19.5 -20.0 -20.5 -21.0 -21.5 -22.0 -22.5 -23.0 -23.5 -24.0 -24.5"
*/

#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int KEPT = 7;
layout(constant_id = 2) const float SCALE = 1.0;
layout(constant_id = 3) const bool NEGATE = false;
const uint TWICE = gl_WorkGroupSize.x * 2;
layout(binding = 0) buffer Y { float y[]; };
shared float staged[TWICE];

void main() {
    uint i = gl_GlobalInvocationID.x;
    staged[gl_LocalInvocationIndex] = i * SCALE + staged.length() + KEPT;
    y[i] = NEGATE ? -staged[gl_LocalInvocationIndex] : staged[gl_LocalInvocationIndex];
}
