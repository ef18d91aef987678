// One pass of a radix sort, by the low two bits, in three kernels. It has a bug: see docs/debugger.md.
#define DIGITS 4
#define SHARE 4

uint digit_of(uint key) {
    return key % DIGITS;
}

// Each work-item counts the digits of its share of the keys.
kernel void count(global const uint *keys, global uint *counts) {
    uint me = get_global_id(0), items = get_global_size(0);
    uint own[DIGITS] = {0};
    for (uint at = me * SHARE; at < (me + 1) * SHARE; at++) {
        uint digit = digit_of(keys[at]);
        own[digit] += 1;
    }
    for (uint digit = 0; digit < DIGITS; digit++)
        counts[digit * items + me] = own[digit];
}

// One work-group turns the counts into the places where they start.
kernel void scan(global uint *counts, local uint *sums) {
    uint me = get_local_id(0), own = counts[me];
    sums[me] = own;
    for (uint step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = me > step ? sums[me - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[me] += before;
    }
    counts[me] = sums[me] - own;
}

kernel void scatter(global const uint *keys, global uint *counts, global uint *sorted) {
    uint me = get_global_id(0), items = get_global_size(0);
    for (uint at = me * SHARE; at < (me + 1) * SHARE; at++) {
        uint place = counts[digit_of(keys[at]) * items + me]++;
        sorted[place] = keys[at];
    }
}
