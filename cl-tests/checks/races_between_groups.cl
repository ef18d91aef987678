/* trefoil-test 1
# Races between work-groups, and hand-offs that order too little.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "plain_sum"
global = [64]
local = [32]
args.in = "iota:64"
args.total = "zeros:64"

[[launch]]
kernel = "relaxed_hand_off"
global = [64]
local = [32]
args.parts = "zeros:64"
args.done = "int:0"
args.out = "zeros:64"

[[launch]]
kernel = "scope_too_narrow"
global = [64]
local = [32]
args.parts = "zeros:64"
args.done = "int:0"
args.out = "zeros:64"

[[launch]]
kernel = "written_after_the_release"
global = [64]
local = [32]
args.parts = "zeros:64"
args.done = "int:0"
args.out = "zeros:64"

[[launch]]
kernel = "release_without_a_barrier"
global = [64]
local = [32]
args.parts = "zeros:64"
args.done = "int:0"
args.out = "zeros:64"
*/

kernel void plain_sum(global const int *in, global int *total) {
    if (get_local_id(0) == 0) *total += in[get_global_id(0)]; // report: race
}

kernel void relaxed_hand_off(global int *parts, global atomic_int *done, global int *out) {
    if (get_local_id(0) != 0) return;
    parts[get_group_id(0)] = 1;
    if (atomic_fetch_add_explicit(done, 1, memory_order_relaxed, memory_scope_device) == 1)
        *out = parts[0] + parts[1]; // report: race
}

kernel void scope_too_narrow(global int *parts, global atomic_int *done, global int *out) {
    if (get_local_id(0) != 0) return;
    parts[get_group_id(0)] = 1;
    if (atomic_fetch_add_explicit(done, 1, memory_order_acq_rel, memory_scope_work_group)) // report: race
        *out = parts[0] + parts[1]; // report: race
}

kernel void written_after_the_release(global int *parts, global atomic_int *done, global int *out) {
    if (get_local_id(0) != 0) return;
    int ticket = atomic_fetch_add(done, 1);
    parts[get_group_id(0)] = 1;
    if (ticket == 1) *out = parts[0] + parts[1]; // report: race
}

kernel void release_without_a_barrier(global int *parts, global atomic_int *done, global int *out) {
    parts[get_global_id(0)] = 1;
    if (get_local_id(0) == 0 && atomic_fetch_add(done, 1) == 1)
        *out = parts[get_group_id(0) == 0 ? 40 : 8]; // report: race
}
