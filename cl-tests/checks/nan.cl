/* trefoil-test 1
# The operation that makes a NaN or an infinity, and none of those that pass it on.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "zero_by_zero"
global = [1]
args.out = "zeros:4"
args.zero = "0"

[[launch]]
kernel = "product_too_large"
global = [1]
args.out = "zeros:4"
args.big = "1e30"

[[launch]]
kernel = "root_of_a_negative"
global = [1]
args.out = "zeros:4"
args.zero = "0"

[[launch]]
kernel = "logarithm_that_is_folded"
global = [1]
args.out = "zeros:4"

[[launch]]
kernel = "infinities_cancel"
global = [1]
args.out = "zeros:4"
args.special = "inf"

[[launch]]
kernel = "too_large_for_a_half"
global = [1]
args.out = "zeros:4"
args.big = "1e30"

[[launch]]
kernel = "sums_of_groups"
global = [4]
local = [4]
args.out = "zeros:4"
args.big = "3e38"

[[launch]]
kernel = "ok_infinity_of_another_work_item"
global = [4]
local = [4]
args.out = "zeros:4"
args.special = "inf"
expect.out = "inf, inf, inf, inf"

[[launch]]
kernel = "ok_infinity_passed_on"
global = [1]
args.out = "zeros:4"
args.special = "inf"
expect.out = "inf, 0, 0, 0"

[[launch]]
kernel = "ok_guarded_division"
global = [1]
args.out = "zeros:4"
args.zero = "0"
expect.out = "1, 0, 0, 0"

[[launch]]
kernel = "ok_insides_of_built_ins"
global = [1]
args.out = "zeros:4"
args.big = "1e30"
args.zero = "0"
expect.out = "1, 0, 1, 0"

[[launch]]
kernel = "ok_underflow"
global = [1]
args.out = "zeros:4"
args.big = "1e30"
expect.out = "0, 0, 0, 0"

[[launch]]
kernel = "ok_nan_on_purpose"
global = [1]
args.out = "zeros:4"
expect.out = "2, 0, 0, 0"
*/

kernel void zero_by_zero(global float *out, float zero) {
    float x = zero / zero; // report: nan
    out[0] = sqrt(x + 1) * 2;
}

kernel void product_too_large(global float *out, float big) {
    float x = big * big; // report: nan
    out[0] = x + 1;
}

kernel void root_of_a_negative(global float4 *out, float zero) {
    *out = sqrt((float4)(1, 4, zero - 1, 9)); // report: nan
}

kernel void logarithm_that_is_folded(global float *out) {
    float zero = 0;
    out[0] = log(zero); // report: nan
}

kernel void infinities_cancel(global float *out, float special) {
    out[0] = special - special; // report: nan
}

kernel void too_large_for_a_half(global half *out, float big) {
    vstore_half(big, 0, out); // report: nan
}

kernel void sums_of_groups(global float *out, float big) {
    float of_group = work_group_reduce_add(big); // report: nan
    out[get_local_id(0)] = of_group + sub_group_scan_inclusive_add(big); // report: nan
}

kernel void ok_infinity_of_another_work_item(global float *out, float special) {
    float own = get_local_id(0) == 2 ? special : 1;
    out[get_local_id(0)] = work_group_reduce_add(own) + sub_group_reduce_add(own);
}

kernel void ok_infinity_passed_on(global float *out, float special) {
    out[0] = special * 2 + 1;
}

kernel void ok_guarded_division(global float *out, float zero) {
    out[0] = zero != 0 ? 1 / zero : 1;
}

kernel void ok_insides_of_built_ins(global float *out, float big, float zero) {
    out[0] = tanh(big);
    out[1] = exp(-big);
    out[2] = pow(zero, zero);
    out[3] = atan2(zero, zero);
}

kernel void ok_underflow(global float *out, float big) {
    out[0] = 1 / big / big;
}

kernel void ok_nan_on_purpose(global float *out) {
    out[0] = fmax(nan(0u) + 1, 2);
}
