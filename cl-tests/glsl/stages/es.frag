/* trefoil-test 1
reference = '''
y, x = np.indices((2, 3)) + 0.5
expect["colour"] = np.stack([x / 3, y / 2, x * 0 + 0.25, x * y], -1)
'''

[[launch]]
global = [3, 2]
args.uv = "grid"
args.blue = "0.25"
ulps = 1
expect.colour = """
0.16666667 0.25 0.25 0.25 0.5 0.25 0.25 0.75 0.8333333 0.25 0.25 1.25 0.16666667 0.75 0.25 0.75 0.5
0.75 0.25 2.25 0.8333333 0.75 0.25 3.75"""
*/

#version 300 es
precision highp float;
in vec2 uv;
uniform float blue;
out vec4 colour;

void main() {
    colour = vec4(uv, blue, gl_FragCoord.x * gl_FragCoord.y);
}
