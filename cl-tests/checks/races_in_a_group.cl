/* trefoil-test 1
# Races between the work-items of one group, whether or not they run in lockstep.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "neighbours_in_lockstep"
global = [64]
local = [32]
args.data = "zeros:64"

[[launch]]
kernel = "all_write_one_place"
global = [64]
local = [32]
args.out = "zeros:64"

[[launch]]
kernel = "barrier_fences_only_global"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"

[[launch]]
kernel = "barrier_fences_only_local"
global = [64]
local = [32]
args.stage = "zeros:64"
args.out = "zeros:64"

[[launch]]
kernel = "last_reader_overwrites"
global = [64]
local = [32]
args.out = "zeros:64"

[[launch]]
kernel = "first_reader_overwrites"
global = [64]
local = [32]
args.out = "zeros:64"

[[launch]]
kernel = "word_over_a_byte"
global = [64]
local = [32]
args.bytes = "zeros:64"

[[launch]]
kernel = "sub_group_barrier_for_a_whole_group"
global = [64]
local = [64]
args.in = "iota:64"
args.out = "zeros:64"

[[launch]]
kernel = "copy_is_not_waited_for"
global = [64]
local = [32]
args.in = "iota:64"
args.out = "zeros:64"

[[launch]]
kernel = "half_a_sub_group_waits"
global = [64]
local = [32]
args.out = "zeros:64"
*/

kernel void neighbours_in_lockstep(global int *data) {
    size_t g = get_global_id(0);
    int next = data[g ^ 1];
    data[g] = next + 1; // report: race
}

kernel void all_write_one_place(global int *out) {
    out[get_group_id(0)] = get_local_id(0); // report: race
}

kernel void barrier_fences_only_global(global const int *in, global int *out) {
    local int tile[32];
    size_t l = get_local_id(0), g = get_global_id(0);
    tile[l] = in[g];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[g] = tile[31 - l]; // report: race
}

kernel void barrier_fences_only_local(global int *stage, global int *out) {
    size_t g = get_global_id(0);
    stage[g] = g;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = stage[g ^ 7]; // report: race
}

kernel void last_reader_overwrites(global int *out) {
    local int shared;
    if (get_local_id(0) == 0) shared = 5;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared;
    if (get_local_id(0) == 31) shared = 6; // report: race
}

kernel void first_reader_overwrites(global int *out) {
    local int shared;
    if (get_local_id(0) == 0) shared = 5;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared;
    if (get_local_id(0) == 0) shared = 6; // report: race
}

kernel void word_over_a_byte(global uchar *bytes) {
    size_t g = get_global_id(0);
    bytes[g] = g;
    if (g == 8) *(global uint *)(bytes + 8) = 0; // report: race
}

kernel void sub_group_barrier_for_a_whole_group(global const int *in, global int *out) {
    local int tile[64];
    size_t l = get_local_id(0);
    tile[l] = in[l];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (l >= 32) out[l] = tile[l - 32]; // report: race
}

kernel void copy_is_not_waited_for(global const int *in, global int *out) {
    local int tile[32];
    tile[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy(tile, in, 32, 0);
    out[get_global_id(0)] = tile[31 - get_local_id(0)]; // report: race, async-copy
    wait_group_events(1, &copied);
}

kernel void half_a_sub_group_waits(global int *out) {
    if (get_local_id(0) % 2) sub_group_barrier(CLK_LOCAL_MEM_FENCE); // report: barrier-divergence
}
