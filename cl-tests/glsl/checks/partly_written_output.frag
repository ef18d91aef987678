/* trefoil-test 1
# What a shader leaves out of its outputs is zero, and no fault.
[[launch]]
global = [2, 1]
expect.glow = "0.5 0.5 0.5 0 0.5 0.5 0.5 0"
expect.unused = "0 0"
*/

#version 450
layout(location = 0) out vec4 glow;
layout(location = 1) out float unused;

void main() {
    glow.rgb = vec3(0.5);
    if (gl_FragCoord.x > 9.0) unused = 1.0;
}
