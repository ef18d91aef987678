/* trefoil-test 1
# No report. A loop's barrier count differs between work-groups but not within one.
reference = '''
out = np.concatenate([np.roll(inp[:16], -3), np.roll(inp[16:], -4)])
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.out = "zeros:32"
expect.out = """
4 5 6 7 8 9 10 11 12 13 14 15 16 1 2 3 21 22 23 24 25 26 27 28 29 30 31 32 17 18 19 20"""
*/

kernel void k(global const int *in, global int *out) {
    local int ring[2][16];
    int l = get_local_id(0), g = get_global_id(0), v = in[g];
    for (int r = 0; r < 3 + get_group_id(0); r++) {
        ring[r & 1][l] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        v = ring[r & 1][(l + 1) % 16];
    }
    out[g] = v;
}
