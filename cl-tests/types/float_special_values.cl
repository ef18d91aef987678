/* trefoil-test 1
# Infinities, NaN, signed zeros and denormals go through arithmetic and comparisons.
reference = '''
x, y = v[g % 8], v[g // 8]
sum, product = x + y, x * y
tests = [x == y, x != y, x < y, x >= y, np.isnan(x), np.isinf(x), np.signbit(y) & ~np.isnan(y)]
flags = np.stack(tests, 1) @ (1 << np.arange(7))
'''

[[launch]]
global = [64]
args.v = "0 -0.0 1 -1 inf -inf nan 1e-40"
args.sum = "zeros:64"
args.product = "zeros:64"
args.flags = "zeros:64"
expect.sum = """
0.0 0.0 1.0 -1.0 inf -inf nan 1e-40 0.0 -0.0 1.0 -1.0 inf -inf nan 1e-40 1.0 1.0 2.0 0.0 inf -inf
nan 1.0 -1.0 -1.0 0.0 -2.0 inf -inf nan -1.0 inf inf inf inf inf nan nan inf -inf -inf -inf -inf nan
-inf nan -inf nan nan nan nan nan nan nan nan 1e-40 1e-40 1.0 -1.0 inf -inf nan 1.99999e-40"""
expect.product = """
0.0 -0.0 0.0 -0.0 nan nan nan 0.0 -0.0 0.0 -0.0 0.0 nan nan nan -0.0 0.0 -0.0 1.0 -1.0 inf -inf nan
1e-40 -0.0 0.0 -1.0 1.0 -inf inf nan -1e-40 nan nan inf -inf inf -inf nan inf nan nan -inf inf -inf
inf nan -inf nan nan nan nan nan nan nan nan 0.0 -0.0 1e-40 -1e-40 inf -inf nan 0.0"""
expect.flags = """
9 9 10 6 42 38 18 10 73 73 74 70 106 102 82 74 6 6 9 6 42 38 18 6 74 74 74 73 106 102 82 74 6 6 6 6
41 38 18 6 74 74 74 74 106 105 82 74 2 2 2 2 34 34 18 2 6 6 10 6 42 38 18 9"""
*/

kernel void k(global const float *v, global float *sum, global float *product, global int *flags) {
    size_t g = get_global_id(0);
    float x = v[g % 8], y = v[g / 8];
    sum[g] = x + y;
    product[g] = x * y;
    flags[g] = (x == y) | (x != y) << 1 | (x < y) << 2 | (x >= y) << 3 | isnan(x) << 4
             | isinf(x) << 5 | (signbit(y) && !isnan(y)) << 6;
}
