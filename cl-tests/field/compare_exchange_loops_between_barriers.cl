/* trefoil-test 1
# Retry loops next to barriers lose no update.
reference = '''
data = inp.reshape(4, 12)
product = np.prod(data | 1, axis=1, dtype=np.uint32, keepdims=True)
out = np.full(12, ((data ^ product) & 255).sum())
'''

[[launch]]
global = [48]
local = [12]
args.in = "random:48"
args.out = "zeros:12"
expect.out = "5488 5488 5488 5488 5488 5488 5488 5488 5488 5488 5488 5488"
*/

#define UPDATE(p, expr) do {                                  \
    uint seen = atomic_or(p, 0u), old;                        \
    do { old = seen; seen = atomic_cmpxchg(p, old, expr); }   \
    while (seen != old);                                      \
} while (0)
kernel void k(global const uint *in, volatile global uint *out) {
    volatile local uint product, total;
    uint v = in[get_global_id(0)];
    if (get_local_id(0) == 0) { product = 1; total = 0; }
    barrier(CLK_LOCAL_MEM_FENCE);
    UPDATE(&product, old * (v | 1));
    barrier(CLK_LOCAL_MEM_FENCE);
    uint p = product;
    UPDATE(&total, as_uint(as_float(old) + (float)((v ^ p) & 255)));
    barrier(CLK_LOCAL_MEM_FENCE);
    uint t = (uint)as_float(total);
    UPDATE(&out[get_local_id(0)], old + t);
}
