/* trefoil-test 1
[[launch]]
global = [1, 1]
args.plane = "r32f:iota:4x4"
args.rectangle = "r32f:iota:4x4"
args.line = "r32f:iota:4"
args.layers = "r32f:iota:1x1x3"
args.depths = "2x2:0.1 0.4 0.6 0.9"
expect."gl_FragData[0]" = "6 9 2 2"
expect."gl_FragData[1]" = "0.5 0.5 0.5 1"
expect."gl_FragData[2]" = "1 7.5 7.5 14"
*/

#version 120
#extension GL_ARB_draw_buffers : require
#extension GL_ARB_shader_texture_lod : require
#extension GL_ARB_texture_rectangle : enable
#extension GL_EXT_gpu_shader4 : require
#extension GL_EXT_texture_array : enable
uniform sampler2D plane;
uniform sampler2DRect rectangle;
uniform sampler1D line;
uniform sampler2DArray layers;
uniform sampler2DShadow depths;

void main() {
    unsigned int layer = 2u;
    gl_FragData[0] = vec4(texture2DProj(plane, vec3(1.25, 0.75, 2)).r,
                          texture2DRect(rectangle, vec2(1.5, 2.5)).r,
                          texture1D(line, 0.625).r,
                          texture2DArray(layers, vec3(0, 0, layer)).r);
    gl_FragData[1] = shadow2D(depths, vec3(0.5));
    gl_FragData[2] = vec4(shadow2DProj(depths, vec4(1.5, 0.5, 0.6, 2), 0.0).g,
                          texture2DLod(plane, vec2(0.1), 2.0).r,
                          texture2DGradARB(plane, vec2(0.1), vec2(1, 0), vec2(0, 1)).r,
                          texelFetch2D(plane, ivec2(2, 3), 0).r);
}
