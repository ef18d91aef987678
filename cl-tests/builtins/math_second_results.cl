/* trefoil-test 1
# The math functions that give a second result or an integer.
reference = '''
import math
x = inp.astype(float)
log_gamma = [math.lgamma(each) for each in x]
floats = np.stack([np.sin(x), np.cos(x), log_gamma, log_gamma], 1)
integers = np.stack([np.sign([math.gamma(each) for each in x]), np.frexp(x)[1] - 1], 1)
'''

[[launch]]
global = [5]
tolerance = 1e-6
args.in = "1e-40 -0.5 -1.25 3.5 30"
args.floats = "zeros:20"
args.integers = "zeros:10"
expect.floats = """
1e-40 1.0 92.10341 92.10341 -0.47942555 0.87758255 1.2655121 1.2655121 -0.9489846 0.31532237
1.3664317 1.3664317 -0.35078323 -0.9364567 1.2009736 1.2009736 -0.9880316 0.15425146 71.25704
71.25704"""
expect.integers = "1 -133 -1 -1 1 0 1 1 1 4"
*/

kernel void k(global const float *in, global float *floats, global int *integers) {
    size_t g = get_global_id(0);
    float x = in[g];
    floats[4 * g] = sincos(x, &floats[4 * g + 1]);
    floats[4 * g + 2] = lgamma(x);
    floats[4 * g + 3] = lgamma_r(x, &integers[2 * g]);
    integers[2 * g + 1] = ilogb(x);
}
