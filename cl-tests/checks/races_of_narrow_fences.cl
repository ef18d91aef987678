/* trefoil-test 1
# Barriers and fences order only their own spaces and work-items, wherever the data send an access.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "hand_off_by_local_fences"
global = [256]
local = [64]
args.data = "iota:256"
args.out = "zeros:256"

[[launch]]
kernel = "ticket_shared_by_a_local_barrier"
global = [256]
local = [64]
args.data = "iota:256"
args.out = "zeros:256"

[[launch]]
kernel = "second_sub_group_barrier_is_missing"
global = [256]
local = [64]
args.data = "iota:256"
args.out = "zeros:256"

[[launch]]
kernel = "ok_tile_of_a_sub_group"
global = [256]
local = [64]
args.data = "iota:256"
args.out = "zeros:256"

[[launch]]
kernel = "bins_of_a_neighbour"
global = [256]
local = [64]
args.data = "iota:256"
args.out = "zeros:256"

[[launch]]
kernel = "ok_own_bins"
global = [256]
local = [64]
args.data = "iota:256"
args.out = "zeros:256"
*/

#define take_ticket(counter, order) \
    atomic_fetch_add_explicit((global atomic_int *)counter, 1, order, memory_scope_device)

kernel void hand_off_by_local_fences(global int *data, global int *out) {
    if (get_local_id(0) > 0) return;
    data[get_group_id(0)] = 1;
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_release, memory_scope_device);
    int ticket = take_ticket(out, memory_order_relaxed);
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
    if (ticket == 3) out[1] = data[get_group_id(0) ^ 1]; // report: race
}

kernel void ticket_shared_by_a_local_barrier(global int *data, global int *out) {
    local int ticket;
    if (get_local_id(0) == 0) {
        data[get_group_id(0)] = 1;
        ticket = take_ticket(out, memory_order_acq_rel);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ticket == 3 && get_local_id(0) == 1) out[1] = data[get_group_id(0) ^ 1]; // report: race
}

kernel void second_sub_group_barrier_is_missing(global int *data, global int *out) {
    local int tile[64];
    size_t me = get_local_id(0);
    tile[me] = data[me];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[me ^ 1];
    tile[me] = 0; // report: race
}

kernel void ok_tile_of_a_sub_group(global int *data, global int *out) {
    local int tile[64];
    size_t me = get_local_id(0);
    for (int round = 0; round < 3; round++) {
        tile[me] = data[me] + round;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] += tile[me ^ 1];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void bins_of_a_neighbour(global int *data, global int *out) {
    local uchar bins[4 * 64 + 1];
    int value = data[get_global_id(0)];
    bins[4 * get_local_id(0) + (value == 200 ? 5 : value % 4)] = 1; // report: race
}

kernel void ok_own_bins(global int *data, global int *out) {
    local uchar bins[4][64];
    int bin = data[get_global_id(0)] % 4;
    bins[bin][get_local_id(0)] = 1;
    out[get_global_id(0)] = bins[data[get_global_id(0)] & 3][get_local_id(0)];
}
