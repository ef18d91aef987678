/* trefoil-test 1
# Adding floats by compare-and-exchange. Whole numbers give one sum in any order.
reference = '''
sums = np.bincount(g % 3, g + 1.0)
counts = [size[0] * (size[0] - 1) / 2, 1, 1]
'''

[[launch]]
global = [40]
local = [40]
args.sums = "zeros:3"
args.counts = "zeros:3"
expect.sums = "287.0 260.0 273.0"
expect.counts = "780 1 1"
*/

// Gives the value that was there.
float add(volatile global uint *place, float x) {
    uint old, seen = 0;
    do {
        old = seen;
        seen = atomic_cmpxchg(place, old, as_uint(as_float(old) + x));
    } while (seen != old);
    return as_float(old);
}

kernel void k(global float *sums, global uint *counts) {
    local uint tickets, once;
    int g = get_global_id(0);
    if (g == 0) tickets = once = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    add((volatile global uint *)sums + g % 3, g + 1);

    uint ticket;
    do ticket = atomic_or(&tickets, 0);
    while (atomic_cmpxchg(&tickets, ticket, as_uint(as_float(ticket) + 1)) != ticket);
    atomic_add(counts, (uint)as_float(ticket));

    // With no second attempt, and a value that was not read from there, only one succeeds.
    uint guess = atomic_or(counts + 2, 0) & 2;
    atomic_add(counts + 1, atomic_cmpxchg(&once, guess, as_uint(as_float(guess) + 1)) == guess);
    atomic_or(counts + 2, 1);
}
