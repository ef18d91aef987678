// A stable counting sort in three kernels. Each work-group has one tile of the items.
// `counts` has a row for each key, and in it a number for each tile.

#include "item.cl"

// Counts the keys of each tile.
kernel void count(global const Item *items, uint n, global uint *counts) {
    local uint seen[KEYS];
    uint me = get_local_id(0), size = get_local_size(0);
    for (uint key = me; key < KEYS; key += size) seen[key] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (get_global_id(0) < n) atomic_inc(&seen[items[get_global_id(0)].key]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint key = me; key < KEYS; key += size)
        counts[key * get_num_groups(0) + get_group_id(0)] = seen[key];
}

// Replaces each count with the sum of those before it. It runs as one work-group.
kernel void scan(global uint *counts, uint tiles, local uint *sums) {
    uint me = get_local_id(0), size = get_local_size(0), total = KEYS * tiles;
    uint share = (total + size - 1) / size;
    uint first = min(me * share, total), end = min(first + share, total);

    uint sum = 0;
    for (uint i = first; i < end; i++) sum += counts[i];
    sums[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint before = 0;
    for (uint other = 0; other < me; other++) before += sums[other];
    for (uint i = first; i < end; i++) {
        uint own = counts[i];
        counts[i] = before;
        before += own;
    }
}

// Moves each item behind those of its key that came before it.
kernel void scatter(global const Item *items, uint n, global const uint *starts,
                    global Item *sorted) {
    uint at = get_global_id(0);
    if (at >= n) return;
    Item item = items[at];
    uint place = starts[item.key * get_num_groups(0) + get_group_id(0)];
    for (uint earlier = at - get_local_id(0); earlier < at; earlier++)
        place += items[earlier].key == item.key;
    sorted[place] = item;
}
