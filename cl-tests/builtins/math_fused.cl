/* trefoil-test 1
# (1 + 2^-12)^2 - 1 is 2^-11 + 2^-24, whose last bit an unfused product loses.

[[launch]]
global = [1]
args.x = "1.000244140625"
args.out = "zeros:2"
expect.out = "0.000488340854644775390625 0.000488340854644775390625"
*/

kernel void k(float x, global float *out) {
    out[0] = fma(x, x, -1.0f);
    out[1] = mad(x, x, -1.0f);
}
