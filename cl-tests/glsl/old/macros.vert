/* trefoil-test 1
[[launch]]
global = [1]
expect.seen = "120 0 17 41"
*/

#version 120
varying vec4 seen;

void main() {
    seen.x = __VERSION__;
#if defined GL_ES || defined GL_core_profile || defined GL_SPIRV || defined VULKAN
    seen.y = 1;
#endif
    // This backslash continues nothing: \
    seen.z = \
        __LINE__;
#line 40
    seen.w = __LINE__;
}
