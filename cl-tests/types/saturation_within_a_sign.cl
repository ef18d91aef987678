/* trefoil-test 1
# Saturation that keeps the sign. clang 22's SPIR-V back end gives these conversions a source of the
# other sign.
route = "llvm"
reference = '''
x = inp >> g * 4
signed = [x.clip(-2**n, 2**n - 1) for n in (7, 15, 31)]
out = np.stack(signed + [(x % 2**32).clip(0, 255)], 1)
'''

[[launch]]
global = [16]
args.in = "random:16"
args.out = "zeros:16"
expect.out = """
-128 -32768 -2147483648 255 127 32767 2147483647 255 127 32767 2147483647 255 -128 -32768
-2147483648 255 127 32767 2147483647 255 127 32767 2147483647 255 127 32767 2147483647 255 -128
-32768 -2147483648 255 127 32767 1055226000 255 -128 -32768 -12876664 255 127 32767 6651628 255 -128
-32768 -250574 255 -128 -31199 -31199 255 -128 -1823 -1823 255 -75 -75 -75 255 -8 -8 -8 255"""
*/

kernel void k(global const long *in, global int4 *out) {
    size_t g = get_global_id(0);
    long x = in[g] >> g * 4;
    out[g] = (int4)(convert_char_sat(x), convert_short_sat(x), convert_int_sat(x),
                    convert_uchar_sat((uint)x));
}
