/* trefoil-test 1
# Swizzles, comparisons, selection and a phi of vectors of eight.
reference = '''
x = inp >> 8
for lane, row in enumerate(x):
    for _ in range(lane % 3):
        row[:] = np.roll(row, -1) + bias
out = np.where(x < 0, -x, np.concatenate([x[:, 1::2], x[:, 0::2]], 1))
'''

[[launch]]
global = [12]
local = [4]
args.in = "random:12"
args.bias = "1 2 3 4 5 6 7 8"
args.out = "zeros:12"
expect.out = """
30 -8 83 8 -30 6 27 59 12 -118 59 118 109 69 117 -117 -35 35 30 78 8 -30 -8 52 35 109 -18 55 94 18
15 -15 -44 44 116 20 6 108 65 86 23 -11 45 11 10 -45 109 -109 34 -33 29 33 119 -29 55 101 48 10 62
15 -48 -62 23 -23 -111 111 -24 89 7 24 -7 57 -15 15 17 33 92 60 40 -40 63 90 -52 -98 71 52 103 98
-34 34 104 -119 36 -104 16 119"""
*/

kernel void k(global const short8 *in, short8 bias, global short8 *out) {
    size_t g = get_global_id(0);
    short8 x = in[g] >> 8;
    for (int turn = 0; turn < g % 3; turn++) x = x.s12345670 + bias;
    out[g] = x < (short)0 ? -x : (short8)(x.odd, x.even);
}
