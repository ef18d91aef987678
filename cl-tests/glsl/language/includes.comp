/* trefoil-test 1
options = "-D FACTOR=3 -DOFFSET(x)=(x+1)"
reference = '''
expect["y"] = (g * g + 1) * 3
'''

[[launch]]
global = [4]
args.y = "zeros:4"
expect.y = "3 6 15 30"
*/

#version 450
#include "square.glsl"
#include "square.glsl"
#ifdef NEVER
#include "absent.glsl"
#endif
layout(local_size_x = 4) in;
layout(binding = 0) buffer Y { uint y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = OFFSET(square(i)) * FACTOR;
}
