/* trefoil-test 1
# Cross products, the fast forms, angles and smooth steps; and vectors whose squares do not fit,
# or whose components lie far apart.
reference = '''
x = a.astype(float)
length = np.sqrt((x * x).sum(1, keepdims=True))
if kernel == "extremes":
    out = np.concatenate([length, x[:, :3] / length], 1)
else:
    y, t = b.astype(float), np.clip((x - 0.25) / 0.5, 0, 1)
    cross = np.pad(np.cross(x[:, :3], y[:, :3]), [(0, 0), (0, 1)])
    apart = np.sqrt(((x - y) ** 2).sum(1, keepdims=True))
    sizes = np.concatenate([length, apart, np.degrees(x[:, :1]), np.radians(x[:, :1])], 1)
    out = np.stack([cross, x / length, sizes, t * t * (3 - 2 * t), np.sign(x - y)], 1)
'''

[[launch]]
kernel = "moderate"
global = [2]
tolerance = 1e-06
args.a = "random:2"
args.b = "random:2"
args.out = "zeros:10"
expect.out = """
0.105953366 -0.2167326 -0.0024048449 0.0 0.6391806 0.3122619 0.01912798 0.70254874 1.3819424
0.9382835 50.60998 0.015416682 1.0 0.29972032 0.0 1.0 1.0 1.0 -1.0 1.0 0.0948721 -0.034086008
0.0061420063 0.0 0.123295546 0.37949294 0.2015778 0.89451087 0.8625345 0.9558121 6.093215
0.0018560995 0.0 0.06435365 0.0 1.0 -1.0 -1.0 -1.0 1.0"""

[[launch]]
kernel = "extremes"
global = [5]
ulps = 2
args.a = """
3e30 -4e30 12e30 1  3e-30 4e-30 -12e-30 0  5e-17 -7e12 1e-24 0  3e38 1e3 -2 1e38  3e-45 0 -4e-45 0"""
args.out = "zeros:5"
expect.out = """
1.3e+31 0.23076923 -0.30769232 0.9230769 1.3e-29 0.23076923 0.30769232 -0.9230769 7e+12
7.1428574e-30 -1.0 1.4285715e-37 3.1622777e+38 0.9486833 3.162278e-36 -6.324556e-39 6e-45 0.5547002
0.0 -0.8320503"""
*/

kernel void moderate(global const float4 *a, global const float4 *b, global float4 *out) {
    size_t g = get_global_id(0);
    float4 x = a[g], y = b[g];
    out[5 * g] = cross(x, y);
    out[5 * g + 1] = fast_normalize(x);
    out[5 * g + 2] = (float4)(fast_length(x), fast_distance(x, y), degrees(x.x), radians(x.x));
    out[5 * g + 3] = smoothstep(0.25f, 0.75f, x);
    out[5 * g + 4] = sign(x - y);
}

kernel void extremes(global const float4 *a, global float4 *out) {
    size_t g = get_global_id(0);
    out[g] = (float4)(length(a[g]), normalize(a[g]).xyz);
}
