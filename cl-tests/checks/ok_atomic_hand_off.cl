/* trefoil-test 1
# No report. Plain stores are published to the last work-group by an acq_rel counter.
options = "-cl-std=CL3.0"
reference = '''
out = [10 + 11 + 12 + 13]
'''

[[launch]]
global = [64]
local = [16]
args.parts = "zeros:4"
args.done = "zeros:1"
args.out = "zeros:1"
expect.out = "46"
*/

kernel void k(global int *parts, global atomic_int *done, global int *out) {
    if (get_local_id(0) != 0) return;
    int groups = get_num_groups(0), sum = 0;
    parts[get_group_id(0)] = 10 + get_group_id(0);
    int ticket = atomic_fetch_add_explicit(done, 1, memory_order_acq_rel,
                                           memory_scope_device);
    if (ticket != groups - 1) return;
    for (int i = 0; i < groups; i++) sum += parts[i];
    *out = sum;
}
