/* trefoil-test 1
# Comparisons and classes of floats. True is 1 for a scalar, and all bits for a vector's component.
reference = '''
x, y = a, b
unordered = np.isnan(x) | np.isnan(y)
normal = np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny)
truths = [
    x == y, x != y, x > y, x >= y, x < y, x <= y, (x < y) | (x > y), ~unordered, unordered,
    np.isfinite(x), np.isinf(x), np.isnan(x), normal, np.signbit(x),
]
out = np.stack(truths, 1).astype(int) * (1 if x.ndim == 1 else -1)
'''

[[launch]]
kernel = "on_float"
global = [6]
args.a = "1 -0.0 nan -inf 1e-40 3"
args.b = "2 0.0 1 -inf 0 nan"
args.out = "zeros:84"
expect.out = """
0 1 0 0 1 1 1 1 0 1 0 0 1 0 1 0 0 1 0 1 0 1 0 1 0 0 0 1 0 1 0 0 0 0 0 0 1 0 0 1 0 0 1 0 0 1 0 1 0 1
0 0 1 0 0 1 0 1 1 1 0 0 1 1 0 1 0 0 0 0 0 1 0 0 0 0 0 0 1 1 0 0 1 0"""

[[launch]]
kernel = "on_half2"
global = [3]
args.a = "1 -0.0 nan -inf 1e-6 3"
args.b = "2 0.0 1 -inf 0 nan"
args.out = "zeros:42"
expect.out = """
0 -1 -1 0 0 0 0 -1 -1 0 -1 -1 -1 0 -1 -1 0 0 -1 -1 0 0 0 0 -1 0 0 -1 0 -1 -1 0 0 0 0 -1 0 0 0 -1 0 0
0 -1 -1 0 0 0 0 -1 -1 0 0 0 0 -1 0 0 -1 -1 -1 0 -1 0 0 0 0 0 -1 0 -1 0 0 -1 -1 -1 0 0 0 0 0 -1 0 0"""

[[launch]]
kernel = "on_double2"
global = [3]
args.a = "1 -0.0 nan -inf 1e-310 3"
args.b = "2 0.0 1 -inf 0 nan"
args.out = "zeros:42"
expect.out = """
0 -1 -1 0 0 0 0 -1 -1 0 -1 -1 -1 0 -1 -1 0 0 -1 -1 0 0 0 0 -1 0 0 -1 0 -1 -1 0 0 0 0 -1 0 0 0 -1 0 0
0 -1 -1 0 0 0 0 -1 -1 0 0 0 0 -1 0 0 -1 -1 -1 0 -1 0 0 0 0 0 -1 0 -1 0 0 -1 -1 -1 0 0 0 0 0 -1 0 0"""
*/

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BODY(T, TRUTH)                                                                       \
    size_t g = get_global_id(0);                                                             \
    T x = a[g], y = b[g];                                                                    \
    TRUTH all[] = { isequal(x, y), isnotequal(x, y), isgreater(x, y), isgreaterequal(x, y),  \
                    isless(x, y), islessequal(x, y), islessgreater(x, y), isordered(x, y),   \
                    isunordered(x, y), isfinite(x), isinf(x), isnan(x), isnormal(x),         \
                    signbit(x) };                                                            \
    for (int i = 0; i < 14; i++) out[14 * g + i] = all[i];

kernel void on_float(global float *a, global float *b, global int *out) { BODY(float, int) }
kernel void on_half2(global half2 *a, global half2 *b, global short2 *out) { BODY(half2, short2) }

kernel void on_double2(global double2 *a, global double2 *b, global long2 *out) {
    BODY(double2, long2)
}
