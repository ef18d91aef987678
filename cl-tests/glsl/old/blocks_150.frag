/* trefoil-test 1
[[launch]]
global = [2, 1]
args."surface.uv" = "grid"
args.picture = "r32f:iota:2x1"
args.gl_Color = "1 2 3 4"
expect.colour = "0 2 150 3 1 2 150 3"
*/

#version 150 compatibility
in Surface { vec2 uv; } surface;
in gl_PerFragment { vec4 gl_Color; };
uniform sampler2D picture;
out vec4 colour;

void main() {
    colour = vec4(texture(picture, surface.uv).r, textureSize(picture, 0).x, __VERSION__, gl_Color.b);
}
