/* trefoil-test 1
# Integers wrap and extend between widths, and saturate between signs.
reference = '''
x = inp >> g * 4
bits = x.view(np.uint64)
saturated = [x.clip(0, 65535), x.clip(0, None), bits.clip(0, 127), bits.clip(0, 2**31 - 1)]
wrapped = [x.astype(t) for t in ("i1", "u1", "i2", "u4")]
out = np.stack([column.astype("i8") for column in wrapped + saturated], 1)
'''

[[launch]]
global = [16]
args.in = "random:16"
args.out = "zeros:16"
expect.out = """
-81 175 -12881 2065550767 0 0 127 2147483647 95 95 -27041 2853934687 65535 497517907637147231 127
2147483647 69 69 2373 411044165 65535 1904753982310725 127 2147483647 -56 200 9416 2324112584 0 0
127 2147483647 -88 168 20904 2305446312 65535 29933932532136 127 2147483647 71 71 -14521 3119564615
65535 5758375741255 127 2147483647 31 31 -16865 2191179295 65535 191169740319 127 2147483647 -84 172
13228 1480668076 0 0 127 2147483647 -112 144 30864 1055226000 65535 1055226000 127 1055226000 -120
136 -31608 4282090632 0 0 127 2147483647 -20 236 32492 6651628 65535 6651628 127 6651628 50 50 11570
4294716722 0 0 127 2147483647 33 33 -31199 4294936097 0 0 127 2147483647 -31 225 -1823 4294965473 0
0 127 2147483647 -75 181 -75 4294967221 0 0 127 2147483647 -8 248 -8 4294967288 0 0 127 2147483647"""
*/

kernel void k(global const long *in, global long8 *out) {
    size_t g = get_global_id(0);
    long x = in[g] >> g * 4;
    out[g] = (long8)((char)x, (uchar)x, (short)x, (uint)x, convert_ushort_sat(x),
                     convert_ulong_sat(x), convert_char_sat((ulong)x), convert_int_sat((ulong)x));
}
