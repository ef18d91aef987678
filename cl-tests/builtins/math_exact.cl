/* trefoil-test 1
# The math functions that have one right answer, on ties, zeros, denormals and infinities.
options = "-cl-std=CL3.0"
reference = '''
import math
x, y = a, b
remainder = [math.remainder(p, q) if math.isfinite(p) else math.nan for p, q in zip(x, y)]
away = np.copysign(np.floor(abs(x).astype(np.longdouble) + 0.5), x)
significand, exponent = np.frexp(x)
regular = np.isfinite(x) & (x != 0)
fraction = np.minimum(x - np.floor(x), np.nextafter(x.dtype.type(1), x.dtype.type(0)))
columns = [
    np.ceil(x), np.floor(x), np.trunc(x), np.rint(x), away, abs(x), np.copysign(x, y),
    np.where(x > y, x - y, 0), np.fmod(x, y), remainder, np.nextafter(x, y),
    np.where(abs(x) > abs(y), x, y), np.where(abs(x) < abs(y), x, y), np.ldexp(x, -3),
    np.where(regular, exponent - 1, np.log2(abs(x))), significand, exponent * regular, *np.modf(x),
    np.where(regular, fraction, np.copysign(0, x)),
]
out = np.stack(columns, 1)
'''

[[launch]]
kernel = "on_half"
global = [6]
args.a = "2.5 -0.5 -0.0 -3e-7 inf 1000.5"
args.b = "-2 3 1 7 2 0.3"
args.out = "zeros:120"
expect.out = """
3.0 2.0 2.0 2.0 3.0 2.5 -2.5 4.5 0.5 0.5 2.498 2.5 -2.0 0.3125 1.0 0.625 2.0 0.5 2.0 0.5 -0.0 -1.0
-0.0 -0.0 -1.0 0.5 0.5 0.0 -0.5 -0.5 -0.4998 3.0 -0.5 -0.0625 -1.0 -0.5 0.0 -0.5 -0.0 0.5 -0.0 -0.0
-0.0 -0.0 -0.0 0.0 0.0 0.0 -0.0 -0.0 6e-08 1.0 -0.0 -0.0 -inf -0.0 0.0 -0.0 -0.0 -0.0 -0.0 -1.0 -0.0
-0.0 -0.0 3e-07 3e-07 0.0 -3e-07 -3e-07 -2.4e-07 7.0 -3e-07 -6e-08 -22.0 -0.625 -21.0 -3e-07 -0.0
0.9995 inf inf inf inf inf inf inf inf nan nan 6.55e+04 inf 2.0 inf inf inf 0.0 0.0 inf 0.0
1.001e+03 1e+03 1e+03 1e+03 1.001e+03 1.0005e+03 1.0005e+03 1e+03 0.1372 0.1372 1e+03 1.0005e+03 0.3
125.06 9.0 0.977 10.0 0.5 1e+03 0.5"""

[[launch]]
kernel = "on_float"
global = [6]
args.a = "2.5 -0.5 -0.0 -3e-44 inf 8388607.5"
args.b = "-2 3 1 7 2 0.3"
args.out = "zeros:120"
expect.out = """
3.0 2.0 2.0 2.0 3.0 2.5 -2.5 4.5 0.5 0.5 2.4999998 2.5 -2.0 0.3125 1.0 0.625 2.0 0.5 2.0 0.5 -0.0
-1.0 -0.0 -0.0 -1.0 0.5 0.5 0.0 -0.5 -0.5 -0.49999997 3.0 -0.5 -0.0625 -1.0 -0.5 0.0 -0.5 -0.0 0.5
-0.0 -0.0 -0.0 -0.0 -0.0 0.0 0.0 0.0 -0.0 -0.0 1e-45 1.0 -0.0 -0.0 -inf -0.0 0.0 -0.0 -0.0 -0.0 -0.0
-1.0 -0.0 -0.0 -0.0 3e-44 3e-44 0.0 -3e-44 -3e-44 -2.8e-44 7.0 -3e-44 -4e-45 -145.0 -0.65625 -144.0
-3e-44 -0.0 0.99999994 inf inf inf inf inf inf inf inf nan nan 3.4028235e+38 inf 2.0 inf inf inf 0.0
0.0 inf 0.0 8.388608e+06 8.388607e+06 8.388607e+06 8.388608e+06 8.388608e+06 8.3886075e+06
8.3886075e+06 8.388607e+06 0.2666667 -0.0333333 8.388607e+06 8.3886075e+06 0.3 1.04857594e+06 22.0
0.99999994 23.0 0.5 8.388607e+06 0.5"""

[[launch]]
kernel = "on_double"
global = [6]
args.a = "2.5 -0.5 -0.0 -3e-322 inf 0.49999999999999994"
args.b = "-2 3 1 7 2 0.3"
args.out = "zeros:120"
expect.out = """
3.0 2.0 2.0 2.0 3.0 2.5 -2.5 4.5 0.5 0.5 2.4999999999999996 2.5 -2.0 0.3125 1.0 0.625 2.0 0.5 2.0
0.5 -0.0 -1.0 -0.0 -0.0 -1.0 0.5 0.5 0.0 -0.5 -0.5 -0.49999999999999994 3.0 -0.5 -0.0625 -1.0 -0.5
0.0 -0.5 -0.0 0.5 -0.0 -0.0 -0.0 -0.0 -0.0 0.0 0.0 0.0 -0.0 -0.0 5e-324 1.0 -0.0 -0.0 -inf -0.0 0.0
-0.0 -0.0 -0.0 -0.0 -1.0 -0.0 -0.0 -0.0 3e-322 3e-322 0.0 -3e-322 -3e-322 -2.96e-322 7.0 -3e-322
-4e-323 -1069.0 -0.953125 -1068.0 -3e-322 -0.0 0.9999999999999999 inf inf inf inf inf inf inf inf
nan nan 1.7976931348623157e+308 inf 2.0 inf inf inf 0.0 0.0 inf 0.0 1.0 0.0 0.0 0.0 0.0
0.49999999999999994 0.49999999999999994 0.19999999999999996 0.19999999999999996 -0.10000000000000003
0.4999999999999999 0.49999999999999994 0.3 0.06249999999999999 -2.0 0.9999999999999999 -1.0
0.49999999999999994 0.0 0.49999999999999994"""
*/

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BODY(T)                                                                               \
    size_t g = get_global_id(0);                                                              \
    T x = a[g], y = b[g], whole, below;                                                       \
    int exponent;                                                                             \
    T significand = frexp(x, &exponent), rest = modf(x, &whole);                              \
    T all[] = { ceil(x), floor(x), trunc(x), rint(x), round(x), fabs(x), copysign(x, y),      \
                fdim(x, y), fmod(x, y), remainder(x, y), nextafter(x, y), maxmag(x, y),       \
                minmag(x, y), ldexp(x, -3), logb(x), significand, exponent, rest, whole,      \
                fract(x, &below) };                                                           \
    for (int i = 0; i < 20; i++) out[20 * g + i] = all[i];

kernel void on_half(global half *a, global half *b, global half *out) { BODY(half) }
kernel void on_float(global float *a, global float *b, global float *out) { BODY(float) }
kernel void on_double(global double *a, global double *b, global double *out) { BODY(double) }
