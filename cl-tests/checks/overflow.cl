/* trefoil-test 1
# Signed arithmetic whose result does not fit.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "sum"
global = [1]
args.out = "zeros:4"
args.most = "2147483647"

[[launch]]
kernel = "difference"
global = [1]
args.out = "zeros:4"
args.most = "2147483647"

[[launch]]
kernel = "product_before_widening"
global = [1]
args.out = "zeros:4"
args.most = "2147483647"

[[launch]]
kernel = "product_of_longs"
global = [1]
args.out = "zeros:4"
args.most = "2147483647"

[[launch]]
kernel = "least_negated"
global = [1]
args.out = "zeros:4"
args.most = "2147483647"

[[launch]]
kernel = "folded"
global = [1]
args.out = "zeros:4"

[[launch]]
kernel = "ok_unsigned_wraps"
global = [1]
args.out = "zeros:4"
args.most = "2147483647"
expect.out = "2147483645, 0, 0, 0"

[[launch]]
kernel = "ok_at_the_limits"
global = [1]
args.out = "zeros:4"
args.most = "2147483647"
expect.out = "2147483647, -2147483648, -2147483647, 0"

[[launch]]
kernel = "ok_widened_first"
global = [1]
args.out = "zeros:4"
args.most = "2147483647"
expect.out = "4294967294, 0, 0, 0"

[[launch]]
kernel = "ok_built_ins"
global = [1]
args.out = "zeros:4"
args.most = "2147483647"
expect.out = "2147483647, 2147483647, 0, 0"

[[launch]]
kernel = "ok_promoted"
global = [1]
args.out = "zeros:4"
expect.out = "-56, 0, 0, 0"
*/

kernel void sum(global int *out, int most) {
    out[0] = most + 1; // report: overflow
}

kernel void difference(global int *out, int most) {
    out[0] = -2 - most; // report: overflow
}

kernel void product_before_widening(global long *out, int most) {
    out[0] = most * 2; // report: overflow
}

kernel void product_of_longs(global long *out, long most) {
    out[0] = most * most * 4; // report: overflow
}

kernel void least_negated(global int *out, int most) {
    int least = -most - 1;
    out[0] = -least;                // report: overflow
    out[1] = least / (most + least); // report: overflow
}

kernel void folded(global int *out) {
    int x = INT_MAX;
    x++; // report: overflow
    out[0] = x;
}

kernel void ok_unsigned_wraps(global uint *out, uint most) {
    out[0] = most * 3;
}

kernel void ok_at_the_limits(global int *out, int most) {
    out[0] = most - 1 + 1;
    out[1] = -most - 1;
    out[2] = most * -1;
}

kernel void ok_widened_first(global long *out, int most) {
    out[0] = (long)most * 2;
}

kernel void ok_built_ins(global int *out, int most) {
    out[0] = add_sat(most, most);
    out[1] = hadd(most, most);
}

kernel void ok_promoted(global char *out) {
    char x = 100;
    out[0] = x + x;
}
