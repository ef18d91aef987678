/* trefoil-test 1
# No report. A vector is only partly set, and only its set lanes are used.
reference = '''
out = np.stack([inp, 0 * inp + 14, 2 * inp, 0 * inp + 7], 1)
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.out = "zeros:32"
expect.out = """
1 14 2 7 2 14 4 7 3 14 6 7 4 14 8 7 5 14 10 7 6 14 12 7 7 14 14 7 8 14 16 7 9 14 18 7 10 14 20 7 11
14 22 7 12 14 24 7 13 14 26 7 14 14 28 7 15 14 30 7 16 14 32 7 17 14 34 7 18 14 36 7 19 14 38 7 20
14 40 7 21 14 42 7 22 14 44 7 23 14 46 7 24 14 48 7 25 14 50 7 26 14 52 7 27 14 54 7 28 14 56 7 29
14 58 7 30 14 60 7 31 14 62 7 32 14 64 7"""
*/

kernel void k(global const int *in, global int4 *out) {
    size_t g = get_global_id(0);
    int8 wide;
    wide.s1 = in[g];
    wide.s6 = 7;
    out[g].x = wide.s1;
    out[g].yz = wide.s61 * 2;
    out[g].w = wide.s6;
}
