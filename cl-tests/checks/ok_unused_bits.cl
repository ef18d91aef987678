/* trefoil-test 1
# Correct kernels that move uninitialised bits around, but never use them.
options = "-cl-std=CL3.0"
reference = '''
out = {
    "set_and_used_under_one_condition": np.where(inp % 2, inp * inp, -1),
    "one_bit_of_a_word": inp % 2,
    "math_on_unused_lanes": np.ones(64, np.int32),
    "broadcast_from_the_one_that_knows": inp // 32 * 64,
    "partly_set_result": np.where(inp % 2, inp, 0),
    "unused_halo": np.where(inp % 32, inp - 1, 0),
}[kernel]
'''

[[launch]]
kernel = "set_and_used_under_one_condition"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"
expect.out = """
-1 1 -1 9 -1 25 -1 49 -1 81 -1 121 -1 169 -1 225 -1 289 -1 361 -1 441 -1 529 -1 625 -1 729 -1 841 -1
961 -1 1089 -1 1225 -1 1369 -1 1521 -1 1681 -1 1849 -1 2025 -1 2209 -1 2401 -1 2601 -1 2809 -1 3025
-1 3249 -1 3481 -1 3721 -1 3969"""

[[launch]]
kernel = "one_bit_of_a_word"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"
expect.out = """
0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1
0 1 0 1 0 1 0 1 0 1 0 1 0 1"""

[[launch]]
kernel = "math_on_unused_lanes"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"
expect.out = """
1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
1 1 1 1 1 1 1 1 1 1 1 1 1 1"""

[[launch]]
kernel = "broadcast_from_the_one_that_knows"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"
expect.out = """
0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 64 64 64 64 64 64 64 64 64 64 64 64
64 64 64 64 64 64 64 64 64 64 64 64 64 64 64 64 64 64 64 64"""

[[launch]]
kernel = "partly_set_result"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"
expect.out = """
0 1 0 3 0 5 0 7 0 9 0 11 0 13 0 15 0 17 0 19 0 21 0 23 0 25 0 27 0 29 0 31 0 33 0 35 0 37 0 39 0 41
0 43 0 45 0 47 0 49 0 51 0 53 0 55 0 57 0 59 0 61 0 63"""

[[launch]]
kernel = "unused_halo"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"
expect.out = """
0 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 0 32 33 34 35
36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62"""
*/

typedef struct { uchar kind; int value; } tagged_t;

kernel void set_and_used_under_one_condition(global const int *in, global int *out) {
    int g = get_global_id(0), square;
    bool is_odd = in[g] % 2;
    if (is_odd) square = in[g] * in[g];
    out[g] = is_odd ? square : -1;
}

kernel void one_bit_of_a_word(global const int *in, global int *out) {
    int g = get_global_id(0);
    uint bits[4];
    bits[g / 16] = bits[g / 16] & ~(1u << g % 16) | (in[g] & 1u) << g % 16;
    out[g] = bits[g / 16] >> g % 16 & 1;
}

kernel void math_on_unused_lanes(global const int *in, global int *out) {
    float4 angles;
    angles.y = 0.0f * in[get_global_id(0)];
    out[get_global_id(0)] = cos(angles).y;
}

kernel void broadcast_from_the_one_that_knows(global const int *in, global int *out) {
    int first;
    if (get_local_id(0) == 0) first = in[get_global_id(0)];
    out[get_global_id(0)] = work_group_broadcast(first, 0) + sub_group_broadcast(first, 0);
}

__attribute__((noinline)) tagged_t tag(int x) {
    tagged_t result;
    result.kind = x % 2;
    if (result.kind) result.value = x;
    return result;
}

kernel void partly_set_result(global const int *in, global int *out) {
    tagged_t tagged = tag(in[get_global_id(0)]);
    out[get_global_id(0)] = tagged.kind ? tagged.value : 0;
}

kernel void unused_halo(global const int *in, global int *out) {
    local int tile[34];
    int l = get_local_id(0), g = get_global_id(0);
    tile[l + 1] = in[g];
    barrier(CLK_LOCAL_MEM_FENCE);
    int left = tile[l];
    out[g] = select(left, 0, l == 0);
}
