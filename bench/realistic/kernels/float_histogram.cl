// Sums floats into local bins by compare-and-exchange, as gradient boosting does.
kernel void float_histogram(global float *out, global const uchar *bins, global const float *weights) {
    local uint sums[64];
    uint l = get_local_id(0), first = get_group_id(0) * 4096;
    sums[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = first + l; i < first + 4096; i += 64) {
        volatile local uint *sum = sums + bins[i];
        uint old, seen = *sum;
        do {
            old = seen;
            seen = atomic_cmpxchg(sum, old, as_uint(as_float(old) + weights[i]));
        } while (seen != old);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = as_float(sums[l]);
}
