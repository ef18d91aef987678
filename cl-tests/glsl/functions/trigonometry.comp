/* trefoil-test 1
reference = '''
t = x * 1.8 - 0.9
expect["y"] = np.stack([np.sin(t * 3), np.cos(t * 3), np.tan(t), np.arcsin(t), np.arccos(t), np.arctan(t * 5), np.arctan2(t, x - 0.3), np.sinh(t), np.cosh(t), np.tanh(t), np.arcsinh(t), np.arccosh(x + 1.5), np.arctanh(t), np.radians(t), np.degrees(x), t], 1)
'''

[[launch]]
global = [4]
args.x = "random:4"
args.y = "zeros:4"
tolerance = 2e-6
expect.y = """
-0.9489247 -0.31550264 -0.73002523 -0.68231857 2.253115 -1.2636707 -1.8048226 -0.6732256 1.205501
-0.55846125 -0.5948816 1.0857619 -0.742402 -0.0110059455 8.575453 -0.6305942 0.55604255 -0.8311538
1.1398458 1.0172368 0.5535595 1.3398783 0.9017719 0.9570274 1.3841609 0.6914134 0.7717392 1.5547569
1.258531 0.014846793 55.725193 0.8506586 -0.08815178 0.99610704 -0.02943061 -0.029426362 1.6002227
-0.14606293 -0.1588539 -0.02942636 1.0004328 -0.02941363 -0.029417872 1.3074689 -0.029430611
-0.0005135128 27.711355 -0.029422116 0.9920104 0.12615602 0.5224354 0.50229055 1.0685058 1.1770635
0.80012035 0.50024885 1.1181453 0.44739166 0.46454492 1.4591973 0.5248498 0.008402616 43.972424
0.4814344"""
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { mat4 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float t = x[i] * 1.8 - 0.9;
    y[i] = mat4(sin(t * 3), cos(t * 3), tan(t), asin(t),
                acos(t), atan(t * 5), atan(t, x[i] - 0.3), sinh(t),
                cosh(t), tanh(t), asinh(t), acosh(x[i] + 1.5),
                atanh(t), radians(t), degrees(x[i]), t);
}
