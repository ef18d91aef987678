/* trefoil-test 1
[[launch]]
global = [2, 2]
args.uv = "grid"
args.scale = "4"
args.picture = "r32f:iota:2x2"
args.gl_DepthRange = "0.25 0.75 0.5"
expect.gl_FragColor = "100 1 2 1.5 100 1 2 1.5 100 1 2 1.5 100 1 2 1.5"
expect.gl_FragDepth = "0.375 0.625 0.375 0.625"
*/

#version 100
#extension GL_EXT_frag_depth : require
#extension GL_EXT_shader_texture_lod : enable
#ifdef GL_OES_standard_derivatives
#extension GL_OES_standard_derivatives : enable
#endif
#ifdef GL_FRAGMENT_PRECISION_HIGH
precision highp float;
#endif
varying mediump vec2 uv;
uniform float scale;
uniform lowp sampler2D picture;
float twice = 2.0 * scale;

void main() {
    gl_FragColor = vec4(__VERSION__, GL_ES, dFdx(uv.x) * twice / 2.0, texture2DLodEXT(picture, uv, 1.0).r);
    gl_FragDepthEXT = gl_DepthRange.near + gl_DepthRange.diff * uv.x;
}
