/* trefoil-test 1
# Copies by a work-group: more elements than work-items, a stride on either side, padded vectors.
# clang 22's SPIR-V back end declares a local array that is only copied as a single element.
route = "llvm"

[[launch]]
kernel = "gather"
global = [4]
local = [4]
args.in = "iota:18"
args.out = "zeros:6"
expect.out = "0 3 6 9 12 15"

[[launch]]
kernel = "scatter"
global = [2, 2]
local = [2, 2]
args.in = "iota:5"
args.out = "zeros:10"
expect.out = "0 0 1 0 2 0 3 0 4 0"

[[launch]]
kernel = "padded"
global = [2]
local = [2]
args.in = "iota:12"
args.out = "zeros:2"
expect.out = "6 10"
*/

kernel void gather(global const int *in, global int *out) {
    local int tile[6];
    event_t done = async_work_group_strided_copy(tile, in, 6, 3, 0);
    wait_group_events(1, &done);
    done = async_work_group_copy(out, tile, 6, 0);
    wait_group_events(1, &done);
}

kernel void scatter(global const short *in, global short *out) {
    local short tile[5];
    event_t done = async_work_group_copy(tile, in, 5, 0);
    wait_group_events(1, &done);
    done = async_work_group_strided_copy(out, tile, 5, 2, 0);
    wait_group_events(1, &done);
}

kernel void padded(global const int *in, global int *out) {
    local int3 tile[3];
    event_t done = async_work_group_copy(tile, (global const int3 *)in, 3, 0);
    wait_group_events(1, &done);
    out[get_local_id(0)] = tile[get_local_id(0) + 1].z;
}
