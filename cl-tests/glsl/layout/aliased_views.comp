/* trefoil-test 1
[[launch]]
global = [2]
args.words = "iota:8"
expect.words = "3 2 1 0 7 6 5 4"
expect.quads = "3 2 1 0 7 6 5 4"
*/

#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 0) buffer Quads { uvec4 quads[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uvec4 old = quads[i];
    for (uint k = 0; k < 4; k++) words[4 * i + k] = old[3 - k];
}
