/* trefoil-test 1
# vload_half and vstore_half convert, to nearest or towards zero.
reference = '''
exact = inp.astype(np.float32) * scale
nearest = exact.astype(np.float16)
truncated = np.where(nearest > exact, np.nextafter(nearest, np.float16(0)), nearest)
'''

[[launch]]
global = [16]
args.in = "random:16"
args.scale = "1000.3"
args.nearest = "zeros:16"
args.truncated = "zeros:16"
expect.nearest = """
883.5 431.2 26.38 971.0 106.0 327.2 173.9 771.5 245.6 952.0 396.0 761.0 524.0 555.0 708.0 518.0"""
expect.truncated = """
883.5 431.2 26.38 970.5 105.94 327.0 173.9 771.5 245.6 951.5 396.0 760.5 524.0 554.5 708.0 518.0"""
*/

kernel void k(global const half *in, float scale, global half *nearest, global half *truncated) {
    size_t g = get_global_id(0);
    float x = vload_half(g, in) * scale;
    vstore_half(x, g, nearest);
    vstore_half_rtz(x, g, truncated);
}
