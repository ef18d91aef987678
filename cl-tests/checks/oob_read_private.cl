/* trefoil-test 1
# A data-dependent index runs one past a private array.
reference = '''
out = np.where(inp % 9 < 8, inp << inp % 9, 0)
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.out = "zeros:32"
expect.out = """
2 8 24 64 160 384 896 0 9 20 44 96 208 448 960 2048 0 18 38 80 168 352 736 1536 3200 0 27 56 116 240
496 1024"""
*/

kernel void k(global const int *in, global int *out) {
    size_t g = get_global_id(0);
    int powers[8];
    for (int i = 0; i < 8; i++) powers[i] = in[g] << i;
    out[g] = powers[in[g] % 9]; // report: oob-read
}
