/* trefoil-test 1
[[launch]]
global = [2]
args.position = "1 2 3 4"
args.turn = "0 1 -1 0"
expect.gl_Position = "-2 1 100 1 -4 3 100 1"
expect.uv = "0.5 1 1.5 2"
*/

precision mediump float;
attribute vec2 position;
uniform mat2 turn;
varying vec2 uv;

void main() {
    uv = position / 2.0;
    gl_Position = vec4(turn * position, __VERSION__, 1);
}
