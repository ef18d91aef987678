/* trefoil-test 1
# Misuses of asynchronous copies. A barrier is no wait, and here only keeps them from being races too.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "read_before_the_wait"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "destination_written_before_the_wait"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "source_written_before_the_wait"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "copied_on_before_the_wait"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "the_other_event_is_waited_for"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "never_waited_for"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "length_differs"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "source_differs"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "started_by_one"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "each_waits_for_its_own"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"

[[launch]]
kernel = "no_barrier_before_the_copy"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
args.tile = "local:32"
*/

#define START int l = get_local_id(0), first = 8 * get_group_id(0)

kernel void read_before_the_wait(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = async_work_group_copy(tile, in + first, 8, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first + l] = tile[l]; // report: async-copy
    wait_group_events(1, &copy);
}

kernel void destination_written_before_the_wait(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = async_work_group_copy(tile, in + first, 8, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l == 3) tile[7] = 0; // report: async-copy
    wait_group_events(1, &copy);
}

kernel void source_written_before_the_wait(global const int *in, global int *out, local int *tile) {
    START;
    tile[l] = in[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copy = async_work_group_copy(out + first, tile, 8, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[l] = 0; // report: async-copy
    wait_group_events(1, &copy);
}

kernel void copied_on_before_the_wait(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = async_work_group_copy(tile, in + first, 8, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    async_work_group_copy(out + first, tile, 8, copy); // report: async-copy
    wait_group_events(1, &copy);
}

kernel void the_other_event_is_waited_for(global const int *in, global int *out, local int *tile) {
    START;
    event_t low = async_work_group_copy(tile, in, 4, 0);
    event_t high = async_work_group_copy(tile + 4, in, 4, 0);
    wait_group_events(1, &low);
    int sum = tile[l % 4];
    sum += tile[4 + l % 4]; // report: async-copy
    wait_group_events(1, &high);
    out[first + l] = sum;
}

kernel void never_waited_for(global const int *in, global int *out, local int *tile) {
    START;
    tile[l] = in[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    async_work_group_copy(out + first, tile, 8, 0); // report: async-copy
}

kernel void length_differs(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = async_work_group_copy(tile, in, l + 1, 0); // report: async-copy
    wait_group_events(1, &copy);
}

kernel void source_differs(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = async_work_group_copy(tile, in + l, 8, 0); // report: async-copy
    wait_group_events(1, &copy);
}

kernel void started_by_one(global const int *in, global int *out, local int *tile) {
    START;
    event_t copy = 0;
    if (l == 5) copy = async_work_group_copy(tile, in, 8, 0); // report: async-copy
    wait_group_events(1, &copy);
}

kernel void each_waits_for_its_own(global const int *in, global int *out, local int *tile) {
    START;
    event_t low = async_work_group_copy(tile, in, 4, 0);
    event_t high = async_work_group_copy(tile + 4, in, 4, 0);
    event_t own = l < 4 ? low : high;
    wait_group_events(1, &own); // report: async-copy
}

kernel void no_barrier_before_the_copy(global const int *in, global int *out, local int *tile) {
    START;
    tile[l] = in[l];
    event_t copy = async_work_group_copy(out + first, tile, 8, 0); // report: race
    wait_group_events(1, &copy);
}
