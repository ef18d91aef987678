/* trefoil-test 1
# C11's read-modify-write functions on 64 bits, a flag that one work-item wins, and fences.
options = "-cl-std=CL3.0"
reference = '''
v = inp >> 8
cells = [v.sum(), -v.sum(), v.min(), v.max(), ~(2**40 - 1), 2**40 - 1, np.bitwise_xor.reduce(v), 1]
'''

[[launch]]
global = [48]
local = [48]
args.in = "random:48"
args.cells = "zeros:8"
expect.cells = """
63025104607051742 -63025104607051742 -34697015311524480 35230011962511890 -1099511627776
1099511627775 -4723196703568070 1"""
*/

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

kernel void k(global const long *in, global long *cells) {
    local atomic_long shared[8];
    local atomic_flag taken;
    size_t l = get_local_id(0);
    long v = in[l] >> 8;
    if (l < 8) atomic_init(&shared[l], l == 4 ? -1 : 0);
    if (l == 0) atomic_flag_clear(&taken);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);

    atomic_fetch_add(&shared[0], v);
    atomic_fetch_sub_explicit(&shared[1], v, memory_order_relaxed);
    atomic_fetch_min_explicit(&shared[2], v, memory_order_acquire, memory_scope_work_group);
    atomic_fetch_max(&shared[3], v);
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, memory_scope_work_group);
    atomic_fetch_and(&shared[4], ~(1L << l % 40));
    atomic_fetch_or(&shared[5], 1L << l % 40);
    mem_fence(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_xor(&shared[6], v);
    if (!atomic_flag_test_and_set(&taken)) atomic_fetch_add(&shared[7], 1L);

    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 8) cells[l] = atomic_load(&shared[l]);
}
