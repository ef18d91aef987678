/* trefoil-test 1
# Dot products of bytes with each pair of signs, as vectors and packed, and sums that saturate.
reference = '''
u, s = (lambda v: v.view(np.uint8).reshape(-1, 4).astype(int)), (lambda v: u(v).astype(np.int8).astype(int))
dots = [(f(a) * h(b)).sum(1) for f, h in [(u, u), (s, s), (u, s), (s, u)]]
sums = [np.minimum(dots[0] + total.view(np.uint32), 2**32 - 1)]
sums += [np.clip(dot + total, -2**31, 2**31 - 1) for dot in dots[1:]]
vectors = packed = np.stack(dots + sums, 1)
'''

[[launch]]
global = [6]
args.a = "0x04030201 0xffffffff 0x80808080 0x7f7f7f7f 0x80808080 0x9c31e07a"
args.b = "0x08070605 0xffffffff 0x7f7f7f7f 0x80808080 0x80808080 0x15f2c863"
args.total = "100 -1000 -2147483000 2147483000 2147483647 -2147483648"
args.vectors = "zeros:6"
args.packed = "zeros:6"
expect.vectors = """
70 70 70 70 170 170 170 170 260100 4 -1020 -1020 -1 -996 -2020 -2020 65024 -65024 65024 -65024
-2147417976 -2147483648 -2147417976 -2147483648 65024 -65024 -65024 65024 -2147419272 2147417976
2147417976 2147483647 65536 65536 -65536 -65536 -2147418113 2147483647 2147418111 2147418111 72012
11084 2124 15436 -2147411636 -2147472564 -2147481524 -2147468212"""
expect.packed = """
70 70 70 70 170 170 170 170 260100 4 -1020 -1020 -1 -996 -2020 -2020 65024 -65024 65024 -65024
-2147417976 -2147483648 -2147417976 -2147483648 65024 -65024 -65024 65024 -2147419272 2147417976
2147417976 2147483647 65536 65536 -65536 -65536 -2147418113 2147483647 2147418111 2147418111 72012
11084 2124 15436 -2147411636 -2147472564 -2147481524 -2147468212"""
*/

#if !defined(__opencl_c_integer_dot_product_input_4x8bit) || \
    !defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
#error "the feature macros are missing"
#endif

kernel void k(global uint *a, global uint *b, global int *total, global int8 *vectors,
              global int8 *packed) {
    size_t g = get_global_id(0);
    uint x = a[g], y = b[g];
    int t = total[g];
    uchar4 ux = as_uchar4(x), uy = as_uchar4(y);
    char4 sx = as_char4(x), sy = as_char4(y);
    vectors[g] = (int8)(dot(ux, uy), dot(sx, sy), dot(ux, sy), dot(sx, uy),
                        dot_acc_sat(ux, uy, (uint)t), dot_acc_sat(sx, sy, t),
                        dot_acc_sat(ux, sy, t), dot_acc_sat(sx, uy, t));
    packed[g] = (int8)(dot_4x8packed_uu_uint(x, y), dot_4x8packed_ss_int(x, y),
                       dot_4x8packed_us_int(x, y), dot_4x8packed_su_int(x, y),
                       dot_acc_sat_4x8packed_uu_uint(x, y, t),
                       dot_acc_sat_4x8packed_ss_int(x, y, t),
                       dot_acc_sat_4x8packed_us_int(x, y, t),
                       dot_acc_sat_4x8packed_su_int(x, y, t));
}
