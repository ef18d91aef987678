/* trefoil-test 1
[[launch]]
global = [1, 2]
args.position = "2 4"
args.turn = "2 0 0 4"
args.sample = "10"
expect.gl_Position = "1 1 0 140 1 1 10 140"
*/

#version 140
layout(shared) uniform Scene { mat2 turn; float sample; };
in vec2 position;

void main() {
    gl_Position = vec4(inverse(turn) * position, sample * gl_InstanceID, __VERSION__);
}
