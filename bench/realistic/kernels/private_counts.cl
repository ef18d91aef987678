// Counts digits in a private array, as a radix sort does.
kernel void private_counts(global uint *out, global const uint *keys) {
    size_t i = get_global_id(0), n = get_global_size(0);
    uint counts[16] = {0}, most = 0;
    for (int k = 0; k < 64; k++) counts[keys[k * n + i] & 15]++;
    for (int digit = 0; digit < 16; digit++) most = max(most, counts[digit]);
    out[i] = most;
}
