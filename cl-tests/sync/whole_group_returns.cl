/* trefoil-test 1
# A whole work-group may return before a barrier.
reference = '''
out = np.where(g // 8 % 2, -1, g // 8 * 8)
'''

[[launch]]
global = [32]
local = [8]
args.out = "zeros:32"
expect.out = """
0 0 0 0 0 0 0 0 -1 -1 -1 -1 -1 -1 -1 -1 16 16 16 16 16 16 16 16 -1 -1 -1 -1 -1 -1 -1 -1"""
*/

kernel void k(global int *out) {
    local int first;
    size_t g = get_global_id(0);
    out[g] = -1;
    if (get_group_id(0) % 2) return;
    if (get_local_id(0) == 0) first = g;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = first;
}
