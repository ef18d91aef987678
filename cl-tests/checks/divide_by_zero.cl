/* trefoil-test 1
# Integer divisions and remainders by zero.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "quotient"
global = [1]
args.out = "zeros:4"
args.zero = "0"

[[launch]]
kernel = "unsigned_remainder"
global = [1]
args.out = "zeros:4"
args.zero = "0"

[[launch]]
kernel = "one_component"
global = [1]
args.out = "zeros:4"
args.zero = "0"

[[launch]]
kernel = "folded_and_unused"
global = [1]
args.out = "zeros:4"

[[launch]]
kernel = "one_work_item"
global = [4]
args.out = "zeros:4"

[[launch]]
kernel = "ok_guarded"
global = [1]
args.out = "zeros:4"
args.zero = "0"
expect.out = "-1, 0, 0, 0"

[[launch]]
kernel = "ok_idle_lane"
global = [4]
args.out = "zeros:4"
expect.out = "0, 12, 6, 4"

[[launch]]
kernel = "ok_zero_divided"
global = [1]
args.out = "zeros:4"
args.zero = "0"
expect.out = "0, 0, 0, 0"

[[launch]]
kernel = "ok_floats"
global = [1]
args.out = "zeros:4"
args.zero = "0"
expect.out = "inf, 0, 0, 0"

[[launch]]
kernel = "ok_loop_that_never_runs"
global = [1]
args.out = "zeros:4"
args.zero = "0"
expect.out = "0, 0, 0, 0"
*/

kernel void quotient(global int *out, int zero) {
    out[0] = 7 / zero; // report: divide-by-zero
}

kernel void unsigned_remainder(global uint *out, uint zero) {
    out[0] = 7u % zero; // report: divide-by-zero
}

kernel void one_component(global int4 *out, int zero) {
    *out = 7 / (int4)(1, 2, zero, 4); // report: divide-by-zero
}

kernel void folded_and_unused(global long *out) {
    long none = 0;
    long unused = 7 / none; // report: divide-by-zero
}

kernel void one_work_item(global int *out) {
    int i = get_global_id(0);
    out[i] = 12 % (i - 2); // report: divide-by-zero
}

kernel void ok_guarded(global int *out, int zero) {
    out[0] = zero ? 7 / zero : -1;
}

kernel void ok_idle_lane(global int *out) {
    int i = get_global_id(0);
    if (i) out[i] = 12 / i;
}

kernel void ok_zero_divided(global int *out, int zero) {
    out[0] = zero / 7;
}

kernel void ok_floats(global float *out, float zero) {
    out[0] = 1 / zero;
}

kernel void ok_loop_that_never_runs(global int *out, int zero) {
    for (int i = 0; i < zero; i++) out[0] += 7 / zero;
}
