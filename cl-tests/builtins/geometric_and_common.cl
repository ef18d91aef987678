/* trefoil-test 1
# Geometric and common functions on vectors.
reference = '''
x, y = a.astype(float), b.astype(float)
length = lambda v: np.sqrt((v * v).sum(1))
scalars = np.stack([(x * y).sum(1), length(x), length(x - y), x[:, 0] / length(x)], 1)
vectors = x + (y - x) * 0.25 + x.clip(0.25, 0.5) + (y >= 0.5) + np.maximum(x, y)
'''

[[launch]]
global = [8]
tolerance = 1e-06
args.a = "random:8"
args.b = "random:8"
args.scalars = "zeros:8"
args.vectors = "zeros:8"
expect.scalars = """
0.8061261 1.3819424 0.9382835 0.6391806 0.64489084 0.8625345 0.9558121 0.123295546 0.8197673
1.3050232 0.8417002 0.18826403 0.9291934 1.1632445 0.5696041 0.45042172 1.465665 1.2564136 0.3155372
0.3891351 1.2324061 1.4629341 0.8385761 0.5847767 1.1764464 1.1465466 0.7220768 0.75459075 1.823191
1.4859402 1.1108025 0.4283375"""
expect.vectors = """
2.0704181 1.1980511 0.58021474 3.3774815 0.65951437 2.6599684 2.3201687 1.9154775 0.9774599
3.3314037 1.1227582 1.8422673 1.5129539 2.6053853 1.7802835 2.6479113 1.3918633 3.1269574 0.6445209
3.1842318 2.0762825 1.6599766 3.3516889 1.0040638 3.2216706 1.5122944 2.796213 0.8974275 3.1669269
3.4442146 2.1768754 2.503479"""
*/

kernel void k(global const float4 *a, global const float4 *b, global float4 *scalars,
              global float4 *vectors) {
    size_t g = get_global_id(0);
    float4 x = a[g], y = b[g];
    scalars[g] = (float4)(dot(x, y), length(x), distance(x, y), normalize(x).x);
    vectors[g] = mix(x, y, 0.25f) + clamp(x, 0.25f, 0.5f) + step(0.5f, y) + fmax(x, y);
}
