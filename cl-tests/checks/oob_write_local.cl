/* trefoil-test 1
# A halo store leaves its local array, next to another local array.
reference = '''
out = np.where(g % 16 > 0, inp - 1, 0) * (15 - g % 16)
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.out = "zeros:32"
expect.out = """
0 14 26 36 44 50 54 56 56 54 50 44 36 26 14 0 0 238 234 228 220 210 198 184 168 150 130 108 84 58 30
0"""
*/

kernel void k(global const int *in, global int *out) {
    local int tile[17], weight[16];
    size_t l = get_local_id(0), g = get_global_id(0);
    tile[l + 1] = in[g];
    weight[l] = l;
    if (l == 0) tile[0] = 0;
    if (l == 0) tile[get_local_size(0) + 1] = 0; // report: oob-write
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = tile[l] * weight[15 - l];
}
