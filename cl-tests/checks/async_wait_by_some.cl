/* trefoil-test 1
# Half of a work-group waits for a copy.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "k"
global = [8]
local = [8]
args.in = "iota:8"
args.tile = "local:32"
*/

kernel void k(global const int *in, local int *tile) {
    event_t copy = async_work_group_copy(tile, in, 8, 0); // report: async-copy
    if (get_local_id(0) < 4)
        wait_group_events(1, &copy); // report: barrier-divergence, async-copy
}
