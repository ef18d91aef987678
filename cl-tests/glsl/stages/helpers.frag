/* trefoil-test 1
[[launch]]
global = [3, 2]
args.stores = "0"
expect.slope = "0 3 3 0 3 3"
expect.stores = "4"
*/

#version 450
#extension GL_EXT_demote_to_helper_invocation : require
// A helper still serves its neighbours' derivatives, but writes nothing.
layout(location = 0) out float slope;
layout(binding = 0) buffer Count { int stores; };

void main() {
    if (gl_FragCoord.x < 1) demote;
    slope = dFdx(3 * gl_FragCoord.x);
    atomicAdd(stores, 1);
}
