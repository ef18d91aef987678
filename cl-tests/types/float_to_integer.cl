/* trefoil-test 1
# Rounding modes and saturation from float to integer.
reference = '''
x = np.nan_to_num(inp.astype(float), nan=0)
rounded = np.stack([np.trunc(x), np.rint(x), np.ceil(x), np.floor(x)], 1)
wide, narrow = rounded.clip(-2**31, 2**31 - 1), rounded.clip(0, 255)
'''

[[launch]]
global = [16]
args.in = """
0.5 1.5 2.5 -0.5 -1.5 -2.5 0.49999997 254.5 255.5 -7.25 3e9 -3e9 2147483520 inf -inf nan"""
args.wide = "zeros:16"
args.narrow = "zeros:16"
expect.wide = """
0 0 1 0 1 2 2 1 2 2 3 2 0 0 0 -1 -1 -2 -1 -2 -2 -2 -2 -3 0 0 1 0 254 254 255 254 255 256 256 255 -7
-7 -7 -8 2147483647 2147483647 2147483647 2147483647 -2147483648 -2147483648 -2147483648 -2147483648
2147483520 2147483520 2147483520 2147483520 2147483647 2147483647 2147483647 2147483647 -2147483648
-2147483648 -2147483648 -2147483648 0 0 0 0"""
expect.narrow = """
0 0 1 0 1 2 2 1 2 2 3 2 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 0 254 254 255 254 255 255 255 255 0 0 0 0 255
255 255 255 0 0 0 0 255 255 255 255 255 255 255 255 0 0 0 0 0 0 0 0"""
*/

#define MODES(T, x) \
    (convert_##T##_sat(x), convert_##T##_sat_rte(x), convert_##T##_sat_rtp(x), convert_##T##_sat_rtn(x))

kernel void k(global const float *in, global int4 *wide, global uchar4 *narrow) {
    size_t g = get_global_id(0);
    wide[g] = (int4)MODES(int, in[g]);
    narrow[g] = (uchar4)MODES(uchar, in[g]);
}
