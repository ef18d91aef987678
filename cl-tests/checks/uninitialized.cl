/* trefoil-test 1
# Uses of values that were never set.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "in_a_condition"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"

[[launch]]
kernel = "as_an_index"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"

[[launch]]
kernel = "accumulator"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"

[[launch]]
kernel = "end_of_a_private_array"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"

[[launch]]
kernel = "member_of_a_copy"
global = [64]
local = [32]
args.out = "zeros:64"

[[launch]]
kernel = "one_lane"
global = [64]
local = [32]
args.out = "zeros:64"

[[launch]]
kernel = "through_a_call"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"

[[launch]]
kernel = "counter_is_not_cleared"
global = [64]
local = [32]
args.out = "zeros:64"

[[launch]]
kernel = "left_by_another_group"
global = [64]
local = [32]
args.out = "zeros:64"
*/

typedef struct { int set, unset; } pair_t;

kernel void in_a_condition(global const int *in, global int *out) {
    int g = get_global_id(0), limit;
    if (g < 60) limit = 30;
    if (in[g] < limit) // report: uninit
        out[g] = 1;
}

kernel void as_an_index(global const int *in, global int *out) {
    int g = get_global_id(0), at;
    for (int i = 0; i < 50; i++)
        if (in[i] == g) at = i;
    out[g] = in[at]; // report: uninit
}

kernel void accumulator(global const int *in, global float *out) {
    float sum;
    for (int i = 0; i < 9; i++) sum += in[i];
    out[get_global_id(0)] = sqrt(sum); // report: uninit
}

kernel void end_of_a_private_array(global const int *in, global int *out) {
    int g = get_global_id(0), powers[100];
    for (int i = 0; i < 63; i++) powers[i] = i * i;
    out[g] = powers[in[g]]; // report: uninit
}

kernel void member_of_a_copy(global int *out) {
    pair_t first, second;
    first.set = 1;
    second = first;
    out[get_global_id(0)] = second.set + second.unset; // report: uninit
}

kernel void one_lane(global float *out) {
    float4 v;
    v.xyz = get_global_id(0);
    out[get_global_id(0)] = dot(v, v); // report: uninit
}

__attribute__((noinline)) int halve(int x, int *remainder) {
    if (x % 2) *remainder = 1;
    return x / 2;
}

__attribute__((noinline)) int triple(int x) { return 3 * x; }

kernel void through_a_call(global const int *in, global int *out) {
    int g = get_global_id(0), remainder;
    int whole = halve(in[g], &remainder);
    out[g] = triple(whole + remainder); // report: uninit
}

kernel void counter_is_not_cleared(global int *out) {
    local int count;
    atomic_inc(&count); // report: uninit
}

kernel void left_by_another_group(global int *out) {
    local int note;
    if (get_global_id(0) == 0) note = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = note; // report: uninit
}
