/* trefoil-test 1
# The benchmark kernel `histogram`, at a small size.
reference = '''
bins = np.bincount(inp, minlength=256)
'''

[[launch]]
global = [512]
local = [256]
args.bins = "zeros:256"
args.in = "random:2048"
args.per_item = "4"
expect.bins = """
9 5 10 5 8 9 11 7 6 8 7 10 6 11 13 7 5 10 4 6 11 13 7 9 7 12 10 9 10 4 9 2 7 8 8 4 7 9 7 8 5 9 9 6
14 12 8 9 9 10 12 6 3 7 9 8 8 10 10 10 3 6 16 10 6 6 11 11 6 7 11 13 5 8 12 5 9 8 8 4 4 6 6 5 7 6 5
11 6 8 6 7 10 8 9 7 7 4 13 14 11 5 7 8 7 7 9 9 7 12 4 8 7 6 5 10 10 7 8 8 5 4 11 8 7 7 6 5 13 7 4 4
15 7 7 7 7 10 6 5 8 9 8 4 5 7 7 4 7 7 7 6 9 7 8 10 14 7 7 5 13 10 7 8 6 14 2 6 7 7 13 6 8 11 8 6 7 3
8 9 6 7 9 12 11 9 9 10 5 7 12 11 13 8 7 6 4 11 2 5 7 6 11 12 10 3 12 5 6 6 8 12 13 7 12 12 10 9 10
14 4 12 9 10 8 12 4 6 5 9 12 14 10 5 6 7 8 7 13 5 9 6 7 6 6 7 7 7 8 7 8 8 9 10 8 9"""
*/

// One work-item per bin: the work-group size is 256.
kernel void histogram(global uint *bins, global const uchar *in, int per_item) {
    local uint counts[256];
    size_t me = get_local_id(0), start = get_group_id(0) * 256 * per_item;
    counts[me] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < per_item; k++) atomic_inc(&counts[in[start + k * 256 + me]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[me], counts[me]);
}
