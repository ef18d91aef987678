/* trefoil-test 1
[[launch]]
global = [1]
args.x = "1.000244140625 -1.00048828125"
args.y = "zeros:2"
expect.y = "0 5.9604645e-08"
*/

#version 450
// The square is 1 + 2^-11 + 2^-24. Rounding it loses the last term, and fusing does not.
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };

void main() {
    precise float separate = x[0] * x[0] + x[1];
    float product = x[0] * x[0];
    y[0] = separate;
    y[1] = x[1] + product;
}
