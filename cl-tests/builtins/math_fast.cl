/* trefoil-test 1
# The `native_` and `half_` functions, which are as accurate as the full ones on moderate arguments.
reference = '''
x = inp.astype(float)
columns = [
    np.cos(x), x / 3, np.exp(x), np.exp2(x), 10**x, np.log(x), np.log2(x), np.log10(x), x**1.5,
    1 / x, x**-0.5, np.sin(x), np.sqrt(x), np.tan(x),
]
natives = halves = np.stack(columns, 1)
'''

[[launch]]
global = [3]
ulps = 4
args.in = "0.04 1.7 29"
args.natives = "zeros:42"
args.halves = "zeros:42"
expect.natives = """
0.9992001 0.013333333 1.0408108 1.0281138 1.0964782 -3.218876 -4.643856 -1.39794 0.007999999 25.0
5.0 0.039989334 0.2 0.040021345 -0.12884454 0.56666666 5.4739475 3.2490096 50.11873 0.53062826
0.76553476 0.23044893 2.216529 0.58823526 0.766965 0.9916648 1.3038405 -7.6965995 -0.74805754
9.666667 3.9313342e+12 5.368709e+08 1e+29 3.3672957 4.857981 1.462398 156.16978 0.03448276
0.18569534 -0.6636339 5.3851647 0.88714284"""
expect.halves = """
0.9992001 0.013333333 1.0408108 1.0281138 1.0964782 -3.218876 -4.643856 -1.39794 0.007999999 25.0
5.0 0.039989334 0.2 0.040021345 -0.12884454 0.56666666 5.4739475 3.2490096 50.11873 0.53062826
0.76553476 0.23044893 2.216529 0.58823526 0.766965 0.9916648 1.3038405 -7.6965995 -0.74805754
9.666667 3.9313342e+12 5.368709e+08 1e+29 3.3672957 4.857981 1.462398 156.16978 0.03448276
0.18569534 -0.6636339 5.3851647 0.88714284"""
*/

#define ALL(kind)                                                                               \
    { kind##cos(x), kind##divide(x, 3.0f), kind##exp(x), kind##exp2(x), kind##exp10(x),         \
      kind##log(x), kind##log2(x), kind##log10(x), kind##powr(x, 1.5f), kind##recip(x),         \
      kind##rsqrt(x), kind##sin(x), kind##sqrt(x), kind##tan(x) }

kernel void k(global const float *in, global float *natives, global float *halves) {
    size_t g = get_global_id(0);
    float x = in[g], first[] = ALL(native_), second[] = ALL(half_);
    for (int i = 0; i < 14; i++) {
        natives[14 * g + i] = first[i];
        halves[14 * g + i] = second[i];
    }
}
