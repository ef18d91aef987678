/* trefoil-test 1
# Correct uses of asynchronous copies.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "in_and_out"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"
expect.out = "0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30"

[[launch]]
kernel = "one_event_for_two"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"
expect.out = "4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11"

[[launch]]
kernel = "a_list_of_events"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"
expect.out = "4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11"

[[launch]]
kernel = "double_buffered"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"
expect.out = "24 28 32 36 24 28 32 36 24 28 32 36 24 28 32 36"

[[launch]]
kernel = "source_is_read_meanwhile"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"
expect.out = "7 7 7 7 7 7 7 7 23 23 23 23 23 23 23 23"

[[launch]]
kernel = "gaps_are_written_meanwhile"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"
expect.out = "0 -1 1 -1 2 -1 3 -1 8 -1 9 -1 10 -1 11 -1"

[[launch]]
kernel = "nothing_is_copied"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"
expect.out = "3 3 3 3 3 3 3 3 3 3 3 3 3 3 3 3"

[[launch]]
kernel = "only_one_group_copies"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"
expect.out = "0 0 0 0 0 0 0 0 0 1 2 3 4 5 6 7"
*/

#define START int l = get_local_id(0), first = 8 * get_group_id(0)

kernel void in_and_out(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = async_work_group_copy(tile, in + first, 8, 0);
    wait_group_events(1, &copy);
    tile[l] *= 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    copy = async_work_group_copy(out + first, tile, 8, 0);
    wait_group_events(1, &copy);
}

kernel void one_event_for_two(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = async_work_group_copy(tile, in + first + 4, 4, 0);
    async_work_group_copy(tile + 4, in + first, 4, copy);
    wait_group_events(1, &copy);
    out[first + l] = tile[l];
}

kernel void a_list_of_events(global const int *in, global int *out, local int *tile) {
    START;
    event_t copies[2];
    copies[0] = async_work_group_copy(tile, in + first + 4, 4, 0);
    copies[1] = async_work_group_copy(tile + 4, in + first, 4, 0);
    wait_group_events(2, copies);
    out[first + l] = tile[l];
}

kernel void double_buffered(global const int *in, global int *out, local int *tile) {
    START;
    int sum = 0;
    event_t ready = async_work_group_copy(tile, in, 4, 0);
    for (int round = 0; round < 4; round++) {
        wait_group_events(1, &ready);
        if (round < 3) ready = async_work_group_copy(tile + 4 * (~round & 1), in + 4 * round + 4, 4, 0);
        sum += tile[4 * (round & 1) + l % 4];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[first + l] = sum;
}

kernel void source_is_read_meanwhile(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = async_work_group_copy(tile, in + first, 8, 0);
    int own = in[first + l];
    wait_group_events(1, &copy);
    out[first + l] = own + tile[7 - l];
}

kernel void gaps_are_written_meanwhile(global const int *in, global int *out, local int *tile) {
    START;
    tile[l] = in[first + l];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copy = async_work_group_strided_copy(out + first, tile, 4, 2, 0);
    if (l % 2) out[first + l] = -1;
    wait_group_events(1, &copy);
}

kernel void nothing_is_copied(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = async_work_group_copy(tile, in, in[0], 0);
    tile[l] = 3;
    wait_group_events(1, &copy);
    out[first + l] = tile[l];
}

kernel void only_one_group_copies(global const int *in, global int *out, local int *tile) {
    START;
    if (first == 0) return;
    event_t copy = async_work_group_copy(tile, in, 8, 0);
    wait_group_events(1, &copy);
    out[first + l] = tile[l];
}
