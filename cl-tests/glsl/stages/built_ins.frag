/* trefoil-test 1
[[launch]]
global = [2, 1]
expect.facts = "1 0 0.5 1.5 1 0 0.5 2.5"
*/

#version 450
layout(location = 0) out vec4 facts;

void main() {
    facts = vec4(gl_FrontFacing, gl_HelperInvocation, gl_SamplePosition.x, gl_FragCoord.x + gl_FragCoord.w);
}
