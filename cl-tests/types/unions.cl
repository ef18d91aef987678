/* trefoil-test 1
# A union shows the same bytes as a float, as halves of a word and as bytes.
reference = '''
bytes = inp.view(np.uint8).reshape(-1, 4).copy()
picked = bytes[g, g % 4].astype(int) + bytes.view(np.uint16)[:, 1]
bytes[:, 3] ^= 0x80
out = bytes.view(np.float32)
'''

[[launch]]
global = [16]
args.in = "random:16"
args.picked = "zeros:16"
args.out = "zeros:16"
expect.picked = """
16394 16333 15792 16311 15905 16190 15972 16260 16219 16427 16276 16257 16294 16173 16234 16195"""
expect.out = """
-0.8833108 -0.43152797 -0.026433766 -0.97088194 -0.10634667 -0.32732576 -0.17386782 -0.77154654
-0.24568892 -0.95203066 -0.39646792 -0.76103437 -0.5239506 -0.5551675 -0.7082223 -0.51848215"""
*/

kernel void k(global const float *in, global int *picked, global float *out) {
    size_t g = get_global_id(0);
    union { float f; ushort s[2]; uchar b[4]; } u;
    u.f = in[g];
    picked[g] = u.b[g % 4] + u.s[1];
    u.b[3] ^= 0x80;
    out[g] = u.f;
}
