/* trefoil-test 1
# Correct kernels that a race check could mistake for faulty.
options = "-cl-std=CL3.0"
reference = '''
out = np.zeros(64, np.int32)
if kernel == "fences_around_relaxed_atomics": out[0] = 21
if kernel == "whole_groups_hand_off": out[:16] = np.arange(64).reshape(4, 16).sum(axis=0)
if kernel == "lock": out[0] = sum(range(64))
if kernel == "chain_of_flags": out[:8] = [1, 1, 2, 3, 5, 8, 13, 21]
if kernel == "one_writer_after_many_readers": out += inp[:3].sum()
if kernel == "atomics_only": out[:5] = [16, 16, 16, 16, 63]
'''

[[launch]]
kernel = "fences_around_relaxed_atomics"
global = [64]
local = [32]
args.parts = "zeros:64"
args.done = "int:0"
args.out = "zeros:64"
expect.out = """
21 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
0 0 0 0 0 0 0 0 0 0 0 0 0 0"""

[[launch]]
kernel = "whole_groups_hand_off"
global = [64]
local = [16]
args.parts = "zeros:64"
args.done = "int:0"
args.out = "zeros:64"
expect.out = """
96 100 104 108 112 116 120 124 128 132 136 140 144 148 152 156 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"""

[[launch]]
kernel = "lock"
global = [64]
local = [1]
args.done = "int:0"
args.out = "zeros:64"
expect.out = """
2016 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"""

[[launch]]
kernel = "chain_of_flags"
global = [8]
local = [1]
args.flags = "int:zeros:8"
args.out = "zeros:64"
expect.out = """
1 1 2 3 5 8 13 21 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"""

[[launch]]
kernel = "one_writer_after_many_readers"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"
expect.out = """
3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3
3 3 3 3 3 3 3 3 3 3 3 3 3 3"""

[[launch]]
kernel = "atomics_only"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"
expect.out = """
16 16 16 16 63 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"""
*/

kernel void fences_around_relaxed_atomics(global int *parts, global atomic_int *done, global int *out) {
    if (get_local_id(0) != 0) return;
    parts[get_group_id(0)] = 10 + get_group_id(0);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
    if (atomic_fetch_add_explicit(done, 1, memory_order_relaxed, memory_scope_device) != 1) return;
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
    *out = parts[0] + parts[1];
}

kernel void whole_groups_hand_off(global int *parts, global atomic_int *done, global int *out) {
    local int is_last;
    size_t l = get_local_id(0);
    parts[get_global_id(0)] = get_global_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (l == 0) is_last = atomic_fetch_add_explicit(done, 1, memory_order_seq_cst, memory_scope_device) == 3;
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    if (!is_last) return;
    out[l] = parts[l] + parts[l + 16] + parts[l + 32] + parts[l + 48];
    if (l == 0) *(global int *)done = 0;
}

kernel void lock(global atomic_int *done, global int *out) {
    while (atomic_exchange_explicit(done, 1, memory_order_acquire, memory_scope_device)) {}
    *out += get_group_id(0);
    atomic_store_explicit(done, 0, memory_order_release, memory_scope_device);
}

kernel void chain_of_flags(global atomic_int *flags, global int *out) {
    size_t me = get_group_id(0);
    while (me > 0 && !atomic_load(&flags[me - 1])) {}
    out[me] = me < 2 ? 1 : out[me - 1] + out[me - 2];
    atomic_store(&flags[me], 1);
}

kernel void one_writer_after_many_readers(global const int *in, global int *out) {
    local int shared;
    int g = get_global_id(0);
    for (int round = 0; round < 3; round++) {
        if (get_local_id(0) == round) shared = in[round];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[g] += shared;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void atomics_only(global const int *in, global int *out) {
    atomic_add(&out[in[get_global_id(0)] % 4], 1);
    atomic_max(&out[4], in[get_global_id(0)]);
}
