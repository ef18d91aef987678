/* trefoil-test 1
[[launch]]
global = [2, 1]
args.uv = "grid"
args.picture = "2x1:0 0.25 0.5 1 1 1 0 1"
expect.gl_FragColor = "0 0.5 1 2 2 2 0 2"
*/

#version 330 compatibility
varying vec2 uv;
uniform sampler2D picture;

void main() {
    gl_FragColor = 2 * texture2D(picture, uv);
}
