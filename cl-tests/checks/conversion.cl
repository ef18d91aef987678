/* trefoil-test 1
# Floats that do not fit the integers that they are converted to.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "too_large"
global = [1]
args.out = "zeros:4"
args.x = "3e9"

[[launch]]
kernel = "negative_to_unsigned"
global = [1]
args.out = "zeros:4"
args.x = "-1"

[[launch]]
kernel = "not_a_number"
global = [1]
args.out = "zeros:4"
args.x = "nan"

[[launch]]
kernel = "rounded_out_of_range"
global = [1]
args.out = "zeros:4"
args.x = "255.5"

[[launch]]
kernel = "folded"
global = [1]
args.out = "zeros:4"

[[launch]]
kernel = "ok_saturated"
global = [1]
args.out = "zeros:4"
args.x = "3e9"
expect.out = "2147483647, 0, 0, 0"

[[launch]]
kernel = "ok_unsigned"
global = [1]
args.out = "zeros:4"
args.x = "3e9"
expect.out = "3000000000, 0, 0, 0"

[[launch]]
kernel = "ok_cut_to_zero"
global = [1]
args.out = "zeros:4"
args.x = "-0.75"
expect.out = "0, 0, 0, 0"

[[launch]]
kernel = "ok_least"
global = [1]
args.out = "zeros:4"
args.x = "-2147483648"
expect.out = "-2147483648, 0, 0, 0"

[[launch]]
kernel = "ok_cut_into_range"
global = [1]
args.out = "zeros:4"
args.x = "255.5"
expect.out = "255, 0, 0, 0"
*/

kernel void too_large(global int *out, float x) {
    out[0] = x; // report: conversion
}

kernel void negative_to_unsigned(global uint *out, float x) {
    out[0] = x; // report: conversion
}

kernel void not_a_number(global long *out, double x) {
    out[0] = x; // report: conversion
}

kernel void rounded_out_of_range(global uchar4 *out, float x) {
    *out = convert_uchar4_rte((float4)(0, 1, x, 3)); // report: conversion
}

kernel void folded(global int *out) {
    float limit = 2147483648.0f;
    out[0] = limit; // report: conversion
}

kernel void ok_saturated(global int *out, float x) {
    out[0] = convert_int_sat(x);
}

kernel void ok_unsigned(global uint *out, float x) {
    out[0] = x;
}

kernel void ok_cut_to_zero(global uint *out, float x) {
    out[0] = x;
}

kernel void ok_least(global int *out, float x) {
    out[0] = x;
}

kernel void ok_cut_into_range(global uchar *out, float x) {
    out[0] = x;
}
