/* trefoil-test 1
# Rounding modes from integer to float, and from double to float.
reference = '''
def modes(exact):
    near = exact.astype(np.float32)
    up = np.where(near < exact, np.nextafter(near, np.float32(np.inf)), near)
    down = np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near)
    return np.stack([near, np.where(exact < 0, up, down), up, down], 1)
from_int, from_double = modes(ints.astype(float)), modes(doubles - 0.5)
'''

[[launch]]
global = [12]
args.ints = "random:12"
args.doubles = "random:12"
args.from_int = "zeros:12"
args.from_double = "zeros:12"
expect.from_int = """
-5.0117626e+08 -5.0117626e+08 -5.0117626e+08 -5.011763e+08 1.8533987e+09 1.8533985e+09 1.8533987e+09
1.8533985e+09 1.13532184e+08 1.13532184e+08 1.13532184e+08 1.13532184e+08 -1.2506095e+08
-1.2506095e+08 -1.2506095e+08 -1.2506095e+08 4.5675555e+08 4.5675555e+08 4.567556e+08 4.5675555e+08
1.4058534e+09 1.4058534e+09 1.4058536e+09 1.4058534e+09 7.467568e+08 7.4675674e+08 7.467568e+08
7.4675674e+08 -9.8120006e+08 -9.8120006e+08 -9.8120006e+08 -9.812001e+08 1.055226e+09 1.055226e+09
1.05522605e+09 1.055226e+09 -2.0602661e+08 -2.0602661e+08 -2.0602661e+08 -2.0602662e+08 1.702817e+09
1.7028169e+09 1.702817e+09 1.7028169e+09 -1.0263493e+09 -1.0263493e+09 -1.0263493e+09 -1.0263494e+09"""
expect.from_double = """
-0.40150318 -0.40150318 -0.40150318 -0.4015032 -0.4546034 -0.4546034 -0.4546034 -0.45460343
-0.25168845 -0.25168845 -0.25168845 -0.25168848 0.21375224 0.21375224 0.21375225 0.21375224
-0.23619652 -0.2361965 -0.2361965 -0.23619652 0.3697187 0.36971867 0.3697187 0.36971867 0.2518143
0.2518143 0.25181434 0.2518143 -0.2389158 -0.2389158 -0.2389158 -0.23891582 -0.06544539 -0.06544539
-0.06544539 -0.0654454 0.16140066 0.16140066 0.16140068 0.16140066 -0.3701147 -0.37011468
-0.37011468 -0.3701147 -0.4581713 -0.45817128 -0.45817128 -0.4581713"""
*/

#define MODES(x) \
    (float4)(convert_float(x), convert_float_rtz(x), convert_float_rtp(x), convert_float_rtn(x))

kernel void k(global const int *ints, global const double *doubles, global float4 *from_int,
              global float4 *from_double) {
    size_t g = get_global_id(0);
    from_int[g] = MODES(ints[g]);
    from_double[g] = MODES(doubles[g] - 0.5);
}
