/* trefoil-test 1
# Atomics with memory orders: a compare-exchange loop, an exchange, a load and a store.
options = "-cl-std=CL3.0"
reference = '''
product, old, own = [np.prod(2 * g.astype(np.uint32) + 1, dtype=np.uint32)], own * 2, g + 50
'''

[[launch]]
global = [32]
local = [8]
args.product = "uint:1"
args.own = "int:iota:32"
args.old = "zeros:32"
expect.product = "585592385"
expect.own = """
50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81"""
expect.old = """
0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30 32 34 36 38 40 42 44 46 48 50 52 54 56 58 60 62"""
*/

kernel void k(global atomic_uint *product, global atomic_int *own, global int *old) {
    uint g = get_global_id(0), seen = atomic_load_explicit(product, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(product, &seen, seen * (2 * g + 1))) {}

    atomic_store_explicit(&own[g], atomic_load(&own[g]) * 2, memory_order_release);
    old[g] = atomic_exchange_explicit(&own[g], g + 50, memory_order_acq_rel, memory_scope_device);
}
