/* trefoil-test 1
# An error exit that nobody takes must not disturb ids or local memory.
reference = '''
ids = np.arange(n, dtype=int)
out = np.bincount(ids // 32, weights=inp < 0)[ids // 32] * 1000 + ids
errors = [0]
'''

[[launch]]
global = [96]
local = [32]
args.in = "random:70"
args.n = "70"
args.capacity = "70"
args.out = "zeros:70"
args.errors = "0"
expect.out = """
19000 19001 19002 19003 19004 19005 19006 19007 19008 19009 19010 19011 19012 19013 19014 19015
19016 19017 19018 19019 19020 19021 19022 19023 19024 19025 19026 19027 19028 19029 19030 19031
13032 13033 13034 13035 13036 13037 13038 13039 13040 13041 13042 13043 13044 13045 13046 13047
13048 13049 13050 13051 13052 13053 13054 13055 13056 13057 13058 13059 13060 13061 13062 13063 2064
2065 2066 2067 2068 2069"""
expect.errors = "0"
*/

kernel void k(global const int *in, ulong n, ulong capacity,
              global int *out, global int *errors) {
    local int negatives;
    bool active = get_global_id(0) < n;
    if (get_local_id(0) == 0) negatives = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (active) {
        if (get_global_id(0) >= capacity) { atomic_inc(errors); return; }
        if (in[get_global_id(0)] < 0) atomic_inc(&negatives);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (active) out[get_global_id(0)] = negatives * 1000 + get_global_id(0);
}
