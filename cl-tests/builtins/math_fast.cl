/* trefoil-test 1
# The `native_` and `half_` functions are as accurate as the full ones, but for native huge angles.
reference = '''
x = inp.astype(float)
columns = [
    np.cos(x), x / 3, np.exp(x), np.exp2(x), 10**x, np.log(x), np.log2(x), np.log10(x), x**1.5,
    1 / x, x**-0.5, np.sin(x), np.sqrt(x), np.tan(x),
]
halves = np.stack(columns, 1)
natives = undefined(halves, x[:, None] > 2**17)
'''

[[launch]]
global = [4]
ulps = 4
args.in = "0.04 1.7 29 6.6e7"
args.natives = "zeros:56"
args.halves = "zeros:56"
expect.natives = """
0.9992001 0.013333333 1.0408108 1.0281138 1.0964782 -3.218876 -4.643856 -1.39794 0.007999999 25.0
5.0 0.039989334 0.2 0.040021345 -0.12884454 0.56666666 5.4739475 3.2490096 50.11873 0.53062826
0.76553476 0.23044893 2.216529 0.58823526 0.766965 0.9916648 1.3038405 -7.6965995 -0.74805754
9.666667 3.9313342e+12 5.368709e+08 1e+29 3.3672957 4.857981 1.462398 156.16978 0.03448276
0.18569534 -0.6636339 5.3851647 0.88714284 _ _ _ _ _ _ _ _ _ _ _ _ _ _"""
expect.halves = """
0.9992001 0.013333333 1.0408108 1.0281138 1.0964782 -3.218876 -4.643856 -1.39794 0.007999999 25.0
5.0 0.039989334 0.2 0.040021345 -0.12884454 0.56666666 5.4739475 3.2490096 50.11873 0.53062826
0.76553476 0.23044893 2.216529 0.58823526 0.766965 0.9916648 1.3038405 -7.6965995 -0.74805754
9.666667 3.9313342e+12 5.368709e+08 1e+29 3.3672957 4.857981 1.462398 156.16978 0.03448276
0.18569534 -0.6636339 5.3851647 0.88714284 0.037281483 2.2e+07 inf inf inf 18.005165 25.975964
7.819544 5.3618652e+11 1.5151516e-08 0.0001230915 0.99930483 8124.0386 26.80432"""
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
