/* trefoil-test 1
reference = '''
t = np.clip((x + 1) / 4, 0, 1)
expect["y"] = np.stack([abs(x), np.sign(x), np.floor(x), np.ceil(x), np.trunc(x), np.rint(x), x % 1, x % -1.5, np.minimum(x, 1), np.maximum(x, -1), np.clip(x, -2, 2), 2 + 4 * x, x >= 0.5, t * t * (3 - 2 * t), x * x + 1, x % 2], 1)
'''

[[launch]]
global = [6]
args.x = "-2.5 -0.75 0.125 0.5 1.5 3.25"
args.y = "zeros:6"
tolerance = 1e-6
expect.y = """
2.5 -1.0 -3.0 -2.0 -2.0 -2.0 0.5 -1.0 -2.5 -1.0 -2.0 -8.0 0.0 0.0 7.25 1.5 0.75 -1.0 -1.0 -0.0 -0.0
-1.0 0.25 -0.75 -0.75 -0.75 -0.75 -1.0 0.0 0.011230469 1.5625 1.25 0.125 1.0 0.0 1.0 0.0 0.0 0.125
-1.375 0.125 0.125 0.125 2.5 0.0 0.19281006 1.015625 0.125 0.5 1.0 0.0 1.0 0.0 0.0 0.5 -1.0 0.5 0.5
0.5 4.0 1.0 0.31640625 1.25 0.5 1.5 1.0 1.0 2.0 1.0 2.0 0.5 -0.0 1.0 1.5 1.5 8.0 1.0 0.68359375 3.25
1.5 3.25 1.0 3.0 4.0 3.0 3.0 0.25 -1.25 1.0 3.25 2.0 15.0 1.0 1.0 11.5625 1.25"""
*/

#version 450
layout(local_size_x = 6) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { mat4 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float t = x[i];
    y[i] = mat4(abs(t), sign(t), floor(t), ceil(t),
                trunc(t), roundEven(t), fract(t), mod(t, -1.5),
                min(t, 1.0), max(t, -1.0), clamp(t, -2.0, 2.0), mix(2.0, 6.0, t),
                step(0.5, t), smoothstep(-1.0, 3.0, t), fma(t, t, 1.0), mod(t, 2.0));
}
