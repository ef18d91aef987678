/* trefoil-test 1
# The optimiser finds that `top` is never entered from above, which does not make it dead.

[[launch]]
global = [4]
args.in = "0 1 2 9"
args.out = "zeros:4"
expect.out = "1 12 123 123"
*/

kernel void cycle(global const int *in, global int *out) {
    int round = 1, digits = 0, skip = 1;
    if (skip) goto middle;
top:
    digits *= 10;
middle:
    digits += round;
    if (round++ <= in[get_global_id(0)] && round < 4) goto top;
    out[get_global_id(0)] = digits;
}
